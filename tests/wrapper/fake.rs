//! Install trees made of empty files, for tests that read only the command. Their compilers print
//! their arguments.

use std::env::consts::ARCH;

use crate::support::Sandbox;

const ECHO: &str = "#!/bin/sh\nprintf '%s\\0' \"$@\"\n";

/// A sandbox whose directory `sys` is the whole system.
pub fn system() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let (system, path) = (sandbox.path("sys"), format!("{0}/bin:{0}/sys/usr/bin", sandbox.root().display()));
    sandbox.forget_rocm().set("ROCWRAP_SYSTEM_ROOT", system).set("PATH", path);
    sandbox
}

/// Debian sid's layout.
pub fn debian() -> Sandbox {
    let sandbox = system();
    hip(&sandbox, "sys/usr", &format!("lib/{ARCH}-linux-gnu"), "6.4.43484");
    clang(&sandbox, "sys/usr/lib/llvm-21", 21);
    bitcode(&sandbox, "sys/usr/lib/llvm-21/lib/clang/21/amdgcn/bitcode", 21, 6);
    gcc(&sandbox, 16);
    sandbox
}

/// AMD's layout under `root`.
pub fn amd(sandbox: &Sandbox, root: &str, version: &str, llvm: u32) {
    hip(sandbox, root, "lib", version);
    clang(sandbox, &format!("{root}/lib/llvm"), llvm);
    bitcode(sandbox, &format!("{root}/amdgcn/bitcode"), llvm, 6);
}

pub fn hip(sandbox: &Sandbox, root: &str, lib: &str, version: &str) {
    let numbers = ["MAJOR", "MINOR", "PATCH"].iter().zip(version.split('.'));
    sandbox.write(
        format!("{root}/share/hip/version"),
        numbers.map(|(name, number)| format!("HIP_VERSION_{name}={number}\n")).collect::<String>(),
    );
    sandbox.write(format!("{root}/include/hip/hip_runtime.h"), "");
    sandbox.write(format!("{root}/{lib}/libamdhip64.so"), "");
}

pub fn clang(sandbox: &Sandbox, prefix: &str, major: u32) {
    clang_with_resources(sandbox, prefix, &format!("{prefix}/lib/clang/{major}"));
}

pub fn clang_with_resources(sandbox: &Sandbox, prefix: &str, resources: &str) {
    sandbox.write_executable(format!("{prefix}/bin/clang"), ECHO);
    sandbox.link(format!("{prefix}/bin/clang++"), "clang");
    sandbox.write(format!("{prefix}/bin/ld.lld"), "");
    sandbox.write(format!("{resources}/include/stddef.h"), "");
}

pub fn bitcode(sandbox: &Sandbox, dir: &str, producer: u32, code_object: u32) {
    // The start of an identification block, as far as the record "LLVM<producer>.0".
    const BLOCK_HEADER: &[u8] = &[0x35, 0x14, 0, 0, 5, 0, 0, 0];
    const ABBREVIATION: u128 = 0x0430_0c62;
    let fields = [
        (4, 5),
        (8, 6),
        (37, 6),
        (37, 6),
        (47, 6),
        (38, 6),
        (52 + producer / 10, 6),
        (52 + producer % 10, 6),
        (62, 6),
        (52, 6),
    ];
    let (record, _) = fields
        .iter()
        .fold((ABBREVIATION, 27), |(bits, at), &(value, width)| (bits | u128::from(value) << at, at + width));
    sandbox.write(
        format!("{dir}/ocml.bc"),
        [&b"BC\xc0\xde"[..], BLOCK_HEADER, &record.to_le_bytes(), &[0; 64]].concat(),
    );
    for processor in
        "900 906 90a 1030 1031 1036 1100 1101 1102 1151 1201 1400 9-generic 10-3-generic 11-generic"
            .split(' ')
    {
        sandbox.write(format!("{dir}/oclc_isa_version_{processor}.bc"), "");
    }
    for version in 4..=code_object {
        sandbox.write(format!("{dir}/oclc_abi_version_{version}00.bc"), "");
    }
}

/// A GCC in Debian's layout. The first one becomes `g++`.
pub fn gcc(sandbox: &Sandbox, major: u32) {
    gcc_files(
        sandbox,
        &format!("sys/usr/lib/gcc/{ARCH}-linux-gnu/{major}"),
        &format!("sys/usr/include/c++/{major}"),
    );
    for driver in ["gcc", "g++"] {
        sandbox.write_executable(format!("sys/usr/bin/{driver}-{major}"), ECHO);
        if !sandbox.path("sys/usr/bin").join(driver).exists() {
            sandbox.link(format!("sys/usr/bin/{driver}"), format!("{driver}-{major}"));
        }
    }
}

pub fn gcc_files(sandbox: &Sandbox, install: &str, headers: &str) {
    for file in [format!("{install}/crtbegin.o"), format!("{install}/cc1plus"), format!("{headers}/cmath")] {
        sandbox.write(file, "");
    }
}

pub fn program(sandbox: &Sandbox, path: &str) {
    sandbox.write_executable(path, ECHO);
}

/// A GPU in sysfs, by its `gfx_target_version`.
pub fn gpu(sandbox: &Sandbox, system: &str, node: u32, version: u32) {
    sandbox.write(
        format!("{system}/sys/class/kfd/kfd/topology/nodes/{node}/properties"),
        format!("simd_count 8\ngfx_target_version {version}\n"),
    );
}

/// The words of the command that `rocwrap explain OPTIONS` shows, with the sandbox's path taken out.
#[track_caller]
pub fn explain(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let plan: serde_json::Value =
        serde_json::from_str(&sandbox.ok(&format!("rocwrap explain --json {options}"))).unwrap();
    let root = sandbox.root().display().to_string();
    let words = plan["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    words
        .map(|word| word.replace(&format!("{root}/sys"), "").replace(&root, "").replace(ARCH, "ARCH"))
        .collect()
}

/// The targets that these arguments get, joined by spaces.
#[track_caller]
pub fn targets(sandbox: &Sandbox, args: &str) -> String {
    let words = explain(sandbox, &format!("-- {args}"));
    words.iter().filter_map(|word| word.strip_prefix("--offload-arch=")).collect::<Vec<_>>().join(" ")
}
