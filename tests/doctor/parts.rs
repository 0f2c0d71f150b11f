//! Parts that are missing or do not suit each other.

use std::{fs, path::Path};

use crate::{
    install::{BIN, BITCODE, Install, ROOT, doctor, quick},
    need, support,
};

#[test]
fn each_missing_part_is_named_with_its_package() {
    for (path, finding, remedy) in [
        (format!("{ROOT}/lib/libamdhip64.so"), "error missing-runtime", "pacman -S hip-runtime-amd"),
        (BITCODE.into(), "error missing-bitcode", "pacman -S rocm-device-libs"),
        ("bin/g++".into(), "error missing-gcc", "pacman -S gcc"),
        (format!("{BIN}/clang-offload-bundler"), "error missing-llvm-tool", "pacman -S rocm-llvm"),
        (format!("{BIN}/llvm-ar"), "warning missing-llvm-tool", "no llvm-ar in"),
        (format!("{BIN}/llvm-profdata"), "warning missing-llvm-tool", "no llvm-profdata in"),
        (format!("{BIN}/clang"), "error missing-clang", "pacman -S rocm-llvm"),
    ] {
        let install = need!(Install::new());
        install.remove(path);
        quick(&install).is(&[finding]).says(&[remedy]);
    }
}

#[test]
fn no_rocm_at_all() {
    let install = need!(Install::new());
    install.remove(ROOT);
    install.write("sys/etc/os-release", "ID=gentoo\n");
    let report = doctor(&install, "")
        .is(&["error missing-hip", "error missing-clang"])
        .says(&["emerge dev-util/hip", "opt/rocm"]);
    assert!(report.0["parts"]["hip"].is_null() && report.0["builds"] == serde_json::json!([]));
}

#[test]
fn the_needs_of_a_project_are_listed_with_the_other_findings() {
    let install = need!(Install::new());
    install.remove(format!("{BIN}/llvm-ar"));
    doctor(&install, "--no-build --for xla").says(&[
        "no llvm-ar in",
        "pacman -S",
        "rocblas",
        "miopen-hip",
        "rccl",
    ]);
    doctor(&install, "--no-build --for aotriton --source home")
        .is(&["error project-not-checked", "warning missing-llvm-tool"])
        .says(&["not an aotriton checkout"]);
    install.run("rocwrap doctor --for xla --source absent").code(2).fails_with(&["--source"]);
}

#[test]
fn lld_has_to_be_beside_clang() {
    let install = need!(Install::new());
    install.remove(format!("{BIN}/lld"));
    install.remove(format!("{BIN}/ld.lld"));
    install.write("sys/etc/os-release", "ID=debian\n");
    quick(&install)
        .is(&["error missing-lld"])
        .says(&[&format!("apt install lld-{}", install.real.llvm_major)]);

    install.link("bin/ld.lld", install.real.llvm.join("bin/ld.lld"));
    quick(&install).is(&["warning missing-lld"]);
}

#[test]
fn a_runtime_only_install() {
    let mut install = need!(Install::new());
    install.add_rocm("sys/opt/rocm-9");
    install.remove(format!("{ROOT}/include"));
    quick(&install).is(&["note runtime-only-install"]);

    let root = install.path(ROOT);
    quick(install.set("ROCM_PATH", root))
        .is(&["error runtime-only-install", "note runtime-only-install"])
        .says(&["ROCM_PATH"]);

    install.unset("ROCM_PATH");
    install.remove("sys/opt/rocm-9");
    quick(&install)
        .is(&["error runtime-only-install", "error missing-clang"])
        .says(&["pacman -S hip-runtime-amd"]);
}

#[test]
fn bitcode_from_a_newer_llvm() {
    need!(support::on_system("bookworm"));
    let install = need!(Install::new());
    // rustc's LLVM is years newer than Debian 12's.
    let rustc = Path::new(env!("CARGO")).with_file_name("rustc");
    install.write("empty.rs", "");
    install.ok(&format!("{} --crate-type=lib --emit=llvm-bc empty.rs -o {BITCODE}/ocml.bc", rustc.display()));
    quick(&install).is(&["error bitcode-too-new"]).says(&["too new for", "toolchain.llvm"]);
}

#[test]
fn bitcode_without_the_code_object_version_of_clang() {
    need!(support::recent_rocm());
    let install = need!(Install::new());
    install.remove(format!("{BITCODE}/oclc_abi_version_600.bc"));
    // The test build passes all the same.
    doctor(&install, "").is(&["warning bitcode-too-old"]).says(&["code object version 6"]);
}

/// Gives the system a GCC of this version, made of the real one's files.
fn add_gcc(install: &Install, version: &str, with_headers: bool) {
    let real = install.ok("g++ -print-file-name=crtbegin.o");
    let real = Path::new(real.trim());
    install.copy(real, &format!("sys/usr/lib/gcc/x86_64-linux-gnu/{version}/crtbegin.o"));
    if with_headers {
        let headers = Path::new("/usr/include/c++").join(real.parent().unwrap().file_name().unwrap());
        install.link(format!("sys/usr/include/c++/{version}"), headers);
    }
}

#[test]
fn a_gcc_without_headers_or_too_new() {
    for (with_headers, id) in [(false, "gcc-without-headers"), (true, "gcc-too-new")] {
        let install = need!(Install::new());
        add_gcc(&install, "11", true);
        add_gcc(&install, "99", with_headers);
        quick(&install).is(&[&format!("note {id}")]).says(&["/99: ", "clang by itself would pick it"]);

        install.remove("bin/g++");
        install.remove("sys/usr/lib/gcc/x86_64-linux-gnu/11");
        quick(&install).is(&[&format!("error {id}")]).says(&["/99: "]);
    }
}

#[test]
fn a_configured_gcc_that_is_too_new() {
    let install = need!(Install::new());
    add_gcc(&install, "99", true);
    install.write("sys/usr/lib/gcc/x86_64-linux-gnu/99/cc1plus", "");
    install.copy("bin/g++", "sys/usr/bin/g++-99");
    install.config("toolchain.host_compiler = 'g++-99'");
    quick(&install).is(&["warning gcc-too-new"]).says(&["GCC 99", "host_compiler"]);
}

#[test]
fn damage_that_only_a_build_shows() {
    let install = need!(Install::new());
    fs::write(install.path(ROOT).join("include/hip/hip_runtime.h"), "#error half an upgrade\n").unwrap();
    quick(&install).is(&[]);
    doctor(&install, "").is(&["error build-failed"]).says(&["gfx1030", "compile failed", "half an upgrade"]);
}

#[test]
fn a_link_that_fails() {
    let install = need!(Install::new());
    install.config("flags.link.add = ['-labsent']");
    doctor(&install, "").is(&["error build-failed"]).says(&["link failed", "-labsent"]);
}
