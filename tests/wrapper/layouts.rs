//! Debian's real parts, rearranged as other distros arrange theirs.

use std::fs;

use crate::{
    bench::{Bench, bench},
    need,
};

/// Where a layout keeps each part, from its root.
pub struct Shape {
    pub llvm: &'static str,
    pub bitcode: &'static str,
    pub lib: &'static str,
}

pub const AMD: Shape = Shape { llvm: "llvm", bitcode: "amdgcn/bitcode", lib: "lib" };

/// Clang is copied, since it finds its files from where it really lies. The headers get a mark.
pub fn install(bench: &Bench, root: &str, shape: &Shape) {
    let rocm = &bench.rocm;
    let place = |part: &str| format!("{root}/{}", part.replace('N', &rocm.llvm_major.to_string()));
    let llvm = place(shape.llvm);
    bench.write_executable(format!("{llvm}/bin/clang"), fs::read(rocm.clang()).unwrap());
    bench.link(format!("{llvm}/bin/clang++"), "clang");
    for tool in ["lld", "ld.lld", "clang-offload-bundler", "llvm-objcopy"] {
        bench.link(format!("{llvm}/bin/{tool}"), rocm.llvm.join("bin").join(tool));
    }
    for entry in fs::read_dir(rocm.llvm.join("lib"))
        .unwrap()
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("libclang-cpp"))
    {
        bench.link(format!("{llvm}/lib/{}", entry.file_name().display()), entry.path());
    }
    for resources in fs::read_dir(rocm.llvm.join("lib/clang"))
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().join("include").exists())
    {
        bench.link(
            format!("{llvm}/lib/clang/{}/include", resources.file_name().display()),
            resources.path().join("include"),
        );
    }
    bench.link(place(shape.bitcode), &rocm.bitcode);
    bench.link(format!("{root}/share/hip"), "/usr/share/hip");
    for header in fs::read_dir("/usr/include/hip")
        .unwrap()
        .flatten()
        .filter(|header| header.file_name() != "hip_runtime.h")
    {
        bench.link(format!("{root}/include/hip/{}", header.file_name().display()), header.path());
    }
    bench.write(
        format!("{root}/include/hip/hip_runtime.h"),
        fs::read_to_string("/usr/include/hip/hip_runtime.h").unwrap() + "\n#define REARRANGED\n",
    );
    for library in fs::read_dir(&rocm.lib)
        .unwrap()
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("libamdhip64.so"))
    {
        bench.link(format!("{}/{}", place(shape.lib), library.file_name().display()), library.path());
    }
}

/// Builds and starts a program, and checks that clang, the bitcode and the runtime came from `root`.
fn builds_from(bench: &Bench, root: &str, flags: &str) {
    let outcome = bench.run(&format!("rocwrap -v -Wl,--trace k.hip -o k {flags}")).ok();
    let root = bench.path(root).display().to_string();
    let words = || outcome.stderr.split_whitespace().chain(outcome.stdout.lines());
    for part in ["bin/clang\"", "ocml.bc", "libamdhip64.so"] {
        assert!(words().any(|word| word.ends_with(part)), "{part}");
        assert_eq!(words().find(|word| word.ends_with(part) && !word.contains(&root)), None);
    }
    assert_eq!(bench.ok("./k"), "started\n");
    assert_eq!(bench.kernels_in("k", "gfx1030"), 1);
}

fn in_system(root: &str, shape: &Shape) -> Option<Bench> {
    let mut bench = bench()?;
    install(&bench, &format!("sys/{root}"), shape);
    let system = bench.path("sys");
    bench.set("ROCWRAP_SYSTEM_ROOT", system);
    Some(bench)
}

pub const NEEDS_MARK: &str =
    "#include <hip/hip_runtime.h>\n#ifndef REARRANGED\n#error the other install's headers\n#endif\n";

fn with_own_headers(bench: &Bench, root: &str) {
    bench.write("mark.h", NEEDS_MARK);
    builds_from(bench, root, "-include mark.h");
}

#[test]
fn opt_rocm() {
    let bench = need!(in_system("opt/rocm-6.1.0", &AMD));
    bench.link("sys/opt/rocm", "rocm-6.1.0");
    with_own_headers(&bench, "sys/opt/rocm");
}

#[test]
fn arch() {
    with_own_headers(&need!(in_system("opt/rocm", &Shape { llvm: "lib/llvm", ..AMD })), "sys/opt/rocm");
}

#[test]
fn therock() {
    let shape = Shape { llvm: "lib/llvm", bitcode: "lib/llvm/amdgcn/bitcode", lib: "lib" };
    with_own_headers(&need!(in_system("opt/rocm/core-7.10", &shape)), "sys/opt/rocm/core-7.10");
}

#[test]
fn gentoo_in_a_prefix() {
    let mut bench = need!(bench());
    install(&bench, "prefix/usr", &Shape { llvm: "lib/llvm/N", bitcode: "lib/amdgcn/bitcode", lib: "lib64" });
    let prefix = bench.path("prefix");
    bench.set("EPREFIX", prefix);
    with_own_headers(&bench, "prefix/usr");
}

#[test]
fn fedora() {
    let shape = Shape {
        llvm: "lib64/rocm/llvm",
        bitcode: "lib64/rocm/llvm/lib/clang/N/lib/amdgcn/bitcode",
        lib: "lib64",
    };
    builds_from(&need!(in_system("usr", &shape)), "sys/usr", "");
}
