use std::{env::consts::ARCH, fs, path::Path};

use crate::{
    bench::{Bench, bench},
    fake,
    layouts::NEEDS_MARK,
    need,
    support::layout::{self, AMD},
};

#[test]
fn naming_the_root_does_not_lose_the_device_library() {
    let mut bench = need!(bench());
    let root = bench.rocm.root.display().to_string();
    bench.run(&format!("clang++ -nogpuinc --rocm-path={root} --hip-path={root} -c b.hip")).quiet();
    bench.set("ROCM_PATH", &root).set("HIP_PATH", &root).run("hipcc -nogpuinc -c b.hip").quiet();
}

#[test]
fn a_stale_root_is_named() {
    let mut bench = need!(bench());
    layout::install(&bench, "sys/opt/rocm", &AMD);
    let system = bench.path("sys");
    bench.forget_rocm().set("ROCWRAP_SYSTEM_ROOT", system).set("ROCM_PATH", "/opt/rocm-1.0");
    bench.run("hipcc -c b.hip").code(2).fails_with(&["ROCM_PATH names /opt/rocm-1.0", "sys/opt/rocm (HIP"]);
}

#[test]
fn a_second_install_lends_no_header_or_library() {
    let mut bench = need!(bench());
    layout::install(&bench, "second", &AMD);
    bench.write(
        "m.cpp",
        format!("{NEEDS_MARK}int main() {{ int count; return hipGetDeviceCount(&count) > 1000; }}"),
    );
    let root = bench.path("second");
    bench
        .forget_rocm()
        .set("ROCM_PATH", &root)
        .run("hipcc -Isecond/include -isystem /usr/include m.cpp -o m")
        .quiet();
    assert!(bench.ok("ldd m").contains(&format!("{}/lib/libamdhip64", root.display())));
}

/// A prefix whose GCC of this version has start files and nothing else.
fn headerless_gcc(bench: &Bench, version: u32) {
    bench.write(format!("gt/lib/gcc/{ARCH}-linux-gnu/{version}/crtbegin.o"), "");
}

/// The real GCC's version, and its parts linked into that prefix.
fn real_gcc(bench: &Bench) -> String {
    let version = bench.ok("g++ -dumpversion").trim().to_owned();
    let start_file = bench.ok("g++ -print-file-name=crtbegin.o");
    bench.link(
        format!("gt/lib/gcc/{ARCH}-linux-gnu/{version}"),
        Path::new(start_file.trim()).parent().unwrap(),
    );
    bench.write("std.cpp", "#include <cmath>\n#include <string>\nint main(int count, char **) { return std::to_string(count).empty(); }");
    version
}

#[test]
fn a_gcc_without_cxx_headers_is_passed_over_or_named() {
    let bench = need!(bench());
    headerless_gcc(&bench, 99);
    bench.run("hipcc --gcc-toolchain=gt -c k.hip").fails_with(&[
        "--gcc-toolchain",
        "99: it has no C++ headers",
        "install g++",
    ]);
    real_gcc(&bench);
    bench.run("clang++ --gcc-toolchain=gt std.cpp -o std").quiet();
    bench.ok("./std");
}

#[test]
fn compile_and_link_use_one_gcc_and_not_one_too_new_for_clang() {
    let bench = need!(bench());
    headerless_gcc(&bench, 99);
    bench.write("gt/include/c++/99/cmath", "#error too new\n");
    bench.run("hipcc --gcc-toolchain=gt -c k.hip").fails_with(&["GCC 99 is too new", "host_compiler"]);
    let version = real_gcc(&bench);
    let trace = bench.ok("clang++ --gcc-toolchain=gt std.cpp -Wl,--trace -o std");
    for part in ["crtbeginS.o", "libstdc++.so"] {
        assert!(trace.contains(&format!("/{version}/{part}")), "{trace}");
    }
}

fn copy_of_bitcode(bench: &Bench, without: &str) {
    for file in
        fs::read_dir(&bench.rocm.bitcode).unwrap().flatten().filter(|file| file.file_name() != without)
    {
        bench.link(format!("bitcode/{}", file.file_name().display()), file.path());
    }
}

#[test]
fn bitcode_from_a_newer_llvm_is_refused() {
    let bench = need!(bench());
    copy_of_bitcode(&bench, "ocml.bc");
    fake::bitcode(&bench, "newer", 40, 6);
    bench.link("bitcode/ocml.bc", bench.path("newer/ocml.bc"));
    bench
        .run("hipcc --hip-device-lib-path=bitcode -c b.hip")
        .fails_with(&["from LLVM 40, too new for", "toolchain.llvm"]);
}

#[test]
fn bitcode_older_than_clangs_code_object_version_still_builds() {
    let bench = need!(bench());
    copy_of_bitcode(&bench, "oclc_abi_version_600.bc");
    bench.run("hipcc -nogpuinc --hip-device-lib-path=bitcode -c b.hip").quiet();
    let expected = if bench.rocm.llvm_major == 15 { "code object v4" } else { "code object v5" };
    assert!(bench.ok("rocwrap inspect b.o").contains(expected));
}
