//! The final command in each layout. `cargo insta review` accepts a change.

use std::env::consts::ARCH;

use crate::{
    fake::{self, amd, bitcode, clang, clang_with_resources, gcc, gcc_files, hip, program},
    support::Sandbox,
};

fn check(name: &str, mut sandbox: Sandbox) {
    sandbox.set("ROCWRAP_TARGETS", "gfx1030");
    let command = fake::explain(&sandbox, "-- -cuid=1 k.hip -o k").join("\n");
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false, snapshot_path => "golden" }, {
        insta::assert_snapshot!(name, command);
    });
}

fn with_gcc(major: u32) -> Sandbox {
    let sandbox = fake::system();
    gcc(&sandbox, major);
    sandbox
}

#[test]
fn amd_5() {
    let sandbox = with_gcc(11);
    let root = "sys/opt/rocm-5.4.3";
    hip(&sandbox, root, "lib", "5.4.22804");
    clang_with_resources(&sandbox, &format!("{root}/llvm"), &format!("{root}/llvm/lib/clang/15.0.0"));
    bitcode(&sandbox, &format!("{root}/amdgcn/bitcode"), 15, 5);
    check("amd_5", sandbox);
}

#[test]
fn amd_newest_of_several() {
    let sandbox = with_gcc(13);
    amd(&sandbox, "sys/opt/rocm-7.2.0", "7.2.26015", 22);
    amd(&sandbox, "sys/opt/rocm-10.0.0", "10.0.1", 23);
    check("amd_newest_of_several", sandbox);
}

#[test]
fn arch() {
    let sandbox = fake::system();
    amd(&sandbox, "sys/opt/rocm", "7.2.26015", 22);
    clang(&sandbox, "sys/usr", 23);
    sandbox.write("sys/etc/ld.so.conf.d/rocm.conf", "/opt/rocm/lib\n");
    let triple = format!("sys/usr/lib/gcc/{ARCH}-pc-linux-gnu");
    gcc_files(&sandbox, &format!("{triple}/15.2.1"), "sys/usr/include/c++/15.2.1");
    gcc_files(&sandbox, &format!("{triple}/16.1.1"), &format!("{triple}/16.1.1/include/c++"));
    program(&sandbox, "sys/usr/bin/g++");
    program(&sandbox, "sys/usr/bin/g++-16");
    check("arch", sandbox);
}

pub fn gentoo_tree(prefix: &str) -> Sandbox {
    let sandbox = fake::system();
    hip(&sandbox, &format!("{prefix}/usr"), "lib64", "7.2.26015");
    for slot in [21, 22, 23] {
        clang_with_resources(
            &sandbox,
            &format!("{prefix}/usr/lib/llvm/{slot}"),
            &format!("{prefix}/usr/lib/clang/{slot}"),
        );
    }
    bitcode(&sandbox, &format!("{prefix}/usr/lib/amdgcn/bitcode"), 22, 6);
    let triple = format!("{ARCH}-pc-linux-gnu");
    for major in [14, 15] {
        let install = format!("{prefix}/usr/lib/gcc/{triple}/{major}");
        gcc_files(&sandbox, &install, &format!("{install}/include/g++-v{major}"));
        program(&sandbox, &format!("{prefix}/usr/{triple}/gcc-bin/{major}/{triple}-g++"));
    }
    sandbox.link("sys/usr/bin/g++", sandbox.path(format!("{prefix}/usr/{triple}/gcc-bin/14/{triple}-g++")));
    sandbox.write(format!("{prefix}/usr/include/stdlib.h"), "");
    sandbox
}

#[test]
fn gentoo() {
    let sandbox = gentoo_tree("sys");
    let install = sandbox.path(format!("sys/usr/lib/gcc/{ARCH}-pc-linux-gnu/15"));
    sandbox.write(
        "sys/etc/clang/gentoo-gcc-install.cfg",
        format!("# gcc-config wrote this.\n--gcc-install-dir=\"{}\"\n", install.display()),
    );
    check("gentoo", sandbox);
}

#[test]
fn gentoo_with_rocm_10() {
    let sandbox = gentoo_tree("sys");
    hip(&sandbox, "sys/usr", "lib64", "10.1.0");
    bitcode(&sandbox, "sys/usr/lib/amdgcn/bitcode", 23, 6);
    check("gentoo_with_rocm_10", sandbox);
}

#[test]
fn gentoo_prefix() {
    let mut sandbox = gentoo_tree("prefix");
    let prefix = sandbox.path("prefix");
    sandbox.set("EPREFIX", prefix);
    check("gentoo_prefix", sandbox);
}

#[test]
fn fedora() {
    let sandbox = with_gcc(16);
    hip(&sandbox, "sys/usr", "lib64", "7.1.52802");
    clang(&sandbox, "sys/usr/lib64/rocm/llvm", 20);
    clang(&sandbox, "sys/usr", 22);
    bitcode(&sandbox, "sys/usr/lib64/rocm/llvm/lib/clang/20/lib/amdgcn/bitcode", 20, 6);
    check("fedora", sandbox);
}

#[test]
fn fedora_compat() {
    let sandbox = with_gcc(16);
    let root = "sys/usr/lib64/rocm/rocm-7.2";
    hip(&sandbox, root, "lib", "7.2.26015");
    clang(&sandbox, &format!("{root}/llvm"), 22);
    bitcode(&sandbox, &format!("{root}/llvm/lib/clang/22/lib/amdgcn/bitcode"), 22, 6);
    check("fedora_compat", sandbox);
}

#[test]
fn debian_12() {
    let sandbox = with_gcc(12);
    hip(&sandbox, "sys/usr", &format!("lib/{ARCH}-linux-gnu"), "5.2.21153");
    for major in [14, 15, 19] {
        clang(&sandbox, &format!("sys/usr/lib/llvm-{major}"), major);
    }
    bitcode(&sandbox, &format!("sys/usr/lib/{ARCH}-linux-gnu/amdgcn/bitcode"), 15, 5);
    check("debian_12", sandbox);
}

#[test]
fn debian_sid() {
    let sandbox = fake::debian();
    clang(&sandbox, "sys/usr/lib/llvm-23", 23);
    check("debian_sid", sandbox);
}

#[test]
fn ubuntu() {
    let sandbox = with_gcc(15);
    hip(&sandbox, "sys/usr", &format!("lib/{ARCH}-linux-gnu"), "7.1.52802");
    clang(&sandbox, "sys/usr/lib/rocm/llvm", 20);
    bitcode(&sandbox, "sys/usr/lib/rocm/llvm/lib/clang/20/lib/amdgcn/bitcode", 20, 6);
    check("ubuntu", sandbox);
}

fn therock(sandbox: &Sandbox, root: &str) {
    hip(sandbox, root, "lib", "7.10.0");
    clang(sandbox, &format!("{root}/lib/llvm"), 22);
    bitcode(sandbox, &format!("{root}/lib/llvm/amdgcn/bitcode"), 22, 6);
}

#[test]
fn therock_tarball_on_path() {
    let mut sandbox = fake::debian();
    therock(&sandbox, "home/therock");
    program(&sandbox, "home/therock/bin/hipcc");
    let path = format!("{0}/bin:{0}/home/therock/bin:{0}/sys/usr/bin", sandbox.root().display());
    sandbox.set("PATH", path);
    check("therock_tarball", sandbox);
}

#[test]
fn therock_core_wheel() {
    let mut sandbox = with_gcc(14);
    let root = "venv/lib/python3.12/site-packages/_rocm_sdk_core";
    therock(&sandbox, root);
    std::fs::rename(
        sandbox.path(format!("{root}/lib/libamdhip64.so")),
        sandbox.path(format!("{root}/lib/libamdhip64.so.7")),
    )
    .unwrap();
    let venv = sandbox.path("venv");
    sandbox.set("VIRTUAL_ENV", venv);
    check("therock_wheel", sandbox);
}

#[test]
fn therock_wheel_for_the_whole_system() {
    let mut sandbox = with_gcc(14);
    therock(&sandbox, "sys/usr/local/lib/python3.12/dist-packages/_rocm_sdk_core");
    program(&sandbox, "sys/usr/local/bin/hipcc");
    let path = format!("{0}/bin:{0}/sys/usr/local/bin:{0}/sys/usr/bin", sandbox.root().display());
    sandbox.set("PATH", path);
    check("therock_system_wheel", sandbox);
}

#[test]
fn conda() {
    let mut sandbox = with_gcc(14);
    hip(&sandbox, "conda", "lib", "6.3.42134");
    clang(&sandbox, "conda", 19);
    bitcode(&sandbox, "conda/lib/clang/19/lib/amdgcn/bitcode", 19, 6);
    let prefix = sandbox.path("conda");
    sandbox.set("CONDA_PREFIX", prefix);
    check("conda", sandbox);
}

#[test]
fn nix() {
    let mut sandbox = fake::system();
    hip(&sandbox, "store/clr", "lib", "6.4.43484");
    program(&sandbox, "store/wrapper/bin/clang++");
    bitcode(&sandbox, "store/device-libs/amdgcn/bitcode", 19, 6);
    for (name, path) in [
        ("HIP_PATH", "store/clr"),
        ("HIP_CLANG_PATH", "store/wrapper/bin"),
        ("HIP_DEVICE_LIB_PATH", "store/device-libs/amdgcn/bitcode"),
    ] {
        let path = sandbox.path(path);
        sandbox.set(name, path);
    }
    check("nix", sandbox);
}

#[test]
fn spack() {
    let mut sandbox = with_gcc(14);
    hip(&sandbox, "spack/hip", "lib", "6.2.41134");
    clang(&sandbox, "spack/llvm-amdgpu", 19);
    bitcode(&sandbox, "spack/llvm-amdgpu/amdgcn/bitcode", 18, 5);
    for (name, path) in [("ROCM_PATH", "spack/hip"), ("HIP_CLANG_PATH", "spack/llvm-amdgpu/bin")] {
        let path = sandbox.path(path);
        sandbox.set(name, path);
    }
    check("spack", sandbox);
}
