//! The rules hold under `--sysroot`, for what is inside it.

use crate::{
    bench::bench,
    fake::{self, explain},
    need,
};

#[test]
fn a_program_builds_against_a_sysroot_and_its_headers_only() {
    let bench = need!(bench());
    for dir in ["usr/lib", "usr/lib64", "lib", "lib64"] {
        bench.link(format!("sysroot/{dir}"), format!("/{dir}"));
    }
    for header in std::fs::read_dir("/usr/include").unwrap().flatten().filter(|it| it.file_name() != "ar.h") {
        bench.link(format!("sysroot/usr/include/{}", header.file_name().display()), header.path());
    }
    bench.write("sysroot/usr/include/ar.h", "#define FROM_SYSROOT\n");
    bench.write(
        "s.hip",
        format!(
            "#include <cmath>\n#include <ar.h>\n#ifndef FROM_SYSROOT\n#error\n#endif\n{}",
            bench.text("k.hip")
        ),
    );
    let (sysroot, rocm) = (bench.path("sysroot"), bench.rocm.root.display());
    let flags = format!(
        "--sysroot={} -isystem sysroot/usr/include -isystem =/usr/include -isystem {rocm}/include",
        sysroot.display()
    );
    bench.run(&format!("clang++ {flags} -c s.hip")).quiet();
    bench.run(&format!("clang++ --sysroot={} s.o -o s", sysroot.display())).quiet();
    assert_eq!(bench.ok("./s"), "started\n");
}

#[test]
fn the_sysroots_own_gcc_is_taken_if_it_has_a_complete_one() {
    let mut sandbox = fake::debian();
    sandbox.set("ROCWRAP_TARGETS", "gfx1030").write("empty/.keep", "");
    let command = |sysroot: &str| explain(&sandbox, &format!("-- --sysroot={sysroot} k.hip")).join(" ");
    let bare = command("empty");
    for part in [
        "-fPIE",
        "--gcc-install-dir=/usr/lib/gcc/ARCH-linux-gnu/16",
        " /usr/lib/ARCH-linux-gnu/libamdhip64.so",
    ] {
        assert!(bare.contains(part), "{part} in {bare}");
    }

    let gcc = |version| format!("full/usr/lib/gcc/{}-linux-gnu/{version}", std::env::consts::ARCH);
    fake::gcc_files(&sandbox, &gcc(13), "full/usr/include/c++/13");
    sandbox.write(format!("{}/crtbegin.o", gcc(14)), "");
    assert!(command("full").contains("--gcc-install-dir=/full/usr/lib/gcc/ARCH-linux-gnu/13"));
}
