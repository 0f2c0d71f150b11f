//! What a call does to the system, as strace sees it.

use crate::{bench::bench, need, support::tool};

#[test]
fn no_name_opens_a_gpu_starts_a_shell_or_writes_under_home() {
    need!(tool("strace"));
    let mut bench = need!(bench()).without_targets();
    bench.config("mode = 'fill'");
    bench.set("HCC_AMDGPU_TARGET", "gfx1030");
    let compiles = ["rocwrap", "hipcc", "hipcc_cmake_linker_helper", "clang++", "amdclang++"]
        .map(|name| format!("{name} -nogpuinc b.hip"));
    let others = [
        "clang -c f.c",
        "amdclang -c f.c",
        "rocwrap-crosstool -c f.c",
        "crosstool_wrapper_driver_is_not_gcc -c f.c",
        "hipcc --version",
    ];
    let queries = ["hipconfig --full", "rocm_agent_enumerator", "amdgpu-arch", "offload-arch"];
    for line in compiles.iter().map(String::as_str).chain(others).chain(queries) {
        if queries.contains(&line) {
            bench.unset("HCC_AMDGPU_TARGET");
        }
        bench.ok(&format!("strace -f --seccomp-bpf -e trace=%file,%process -o trace {line}"));
        let trace = bench.text("trace");
        let home = bench.path("home").display().to_string();
        for call in trace.lines() {
            assert!(!call.contains("/dev/kfd") && !call.contains("/dev/dri"), "{line}: {call}");
            assert!(
                !(call.contains("execve(")
                    && ["sh\"", "python", "perl"].iter().any(|shell| call
                        .split(',')
                        .next()
                        .unwrap()
                        .contains(shell))),
                "{line}: {call}"
            );
            assert!(!call.contains(&home) || call.contains("O_RDONLY"), "{line}: {call}");
        }
        // Until rocwrap has become the compiler, it starts nothing and writes nothing.
        let own: Vec<_> = trace.lines().skip(1).take_while(|call| !call.contains("execve(")).collect();
        let intrudes = |call: &&&str| {
            ["clone", "fork", "O_WRONLY", "O_RDWR", "mkdir"].iter().any(|sign| call.contains(sign))
        };
        assert_eq!(own.iter().find(intrudes), None, "{line}");
    }
}
