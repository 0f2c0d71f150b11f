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
        // Until the compiler starts, rocwrap writes nothing. Only for GPU code does it book memory, and wait.
        let own: Vec<_> = trace.lines().skip(1).take_while(|call| !call.contains("execve(")).collect();
        let has = |call: &str, signs: &[&str]| signs.iter().any(|sign| call.contains(sign));
        let intrudes = |call: &&&str| {
            has(call, &["clone", "fork", "O_WRONLY", "O_RDWR", "mkdir"])
                && !(line.ends_with(".hip") && has(call, &["clone", "\"rocwrap-", "\"memory-"]))
        };
        assert_eq!(own.iter().find(intrudes), None, "{line}");
    }
}

#[test]
fn a_stderr_that_cannot_be_written_changes_no_status_and_no_file() {
    let mut bench = need!(bench());
    bench.write("w.hip", "#warning loud\n");
    bench.set("ROCWRAP_CACHE_DIR", "cache").set("ROCWRAP_LOG", "debug");
    bench.ok("hipcc -nogpuinc -c w.hip");
    let object = bench.read("w.o");
    for redirection in ["2>/dev/full", "2>&-", "2>&- >&- <&-"] {
        let status_of = |line: &str| bench.run_words(["sh", "-c", &format!("{line} {redirection}")]);
        status_of("hipcc -nogpuinc -c w.hip").code(0);
        assert!(bench.read("w.o") == object, "{redirection}");
        status_of("ROCWRAP_TARGETS=bogus hipcc -c w.hip").code(2);
        status_of("rocwrap inspect w.o --expect gfx900").code(1);
        status_of("rocwrap inspect absent.o").code(2);
        status_of("rocwrap init --force --targets gfx9999").code(0);
        status_of("rocwrap mistyped").code(2);
        status_of("ROCWRAP_LOG=/dev/full hipcc -c f.c").code(0);
    }
}
