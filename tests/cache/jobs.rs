//! A compile with no cache, which still runs as clang's separate jobs. The oracle is `split = false`.

use std::fs;

use crate::{
    need,
    project::{Project, passes_of, wait_until},
    support,
};

const READS_GPU_HEADER: &str = "#ifdef __gfx1030__\n#include \"gpu.h\"\n#endif\n#include \"both.h\"\n";

fn projects() -> Vec<Project> {
    let without_cache = |mut project: Project| {
        project.unset("ROCWRAP_CACHE_DIR").set("ROCWRAP_TARGETS", "gfx906,gfx1030");
        project
    };
    Project::for_each_driver().into_iter().map(without_cache).collect()
}

/// The status, stdout and stderr, and every file that the command has left.
fn effects(project: &Project, line: &str) -> (String, Vec<(String, Vec<u8>)>) {
    let _ = fs::remove_dir_all(project.path("out"));
    project.write("out/k.o", "an older object");
    let outcome = project.run(line);
    let name = |path: &std::path::Path| path.file_name().unwrap().to_string_lossy().into_owned();
    let files = project.files_under("out").iter().map(|path| (name(path), fs::read(path).unwrap())).collect();
    (format!("{:?}\n{}\n{}", outcome.status, outcome.stdout, outcome.stderr), files)
}

#[track_caller]
fn assert_same_as_clang(project: &Project, settings: &str, flags: &str) -> String {
    let line = format!("{} -c k.hip -o out/k.o {flags}", project.compiler);
    let expected = effects(project, &format!("env ROCWRAP_SPLIT=false {line}"));
    let _ = fs::remove_file(project.path("log"));
    let found = effects(project, &format!("env ROCWRAP_LOG=./log {settings} {line}"));
    assert_eq!(found.0, expected.0, "clang {} with {flags}", project.clang_major);
    assert!(found.1 == expected.1, "the files differ for clang {} with {flags}", project.clang_major);
    let log = project.text("log");
    assert!(
        log.contains("jobs: the pass for") && log.contains(" MiB") && !log.contains("the driver runs"),
        "{flags}: {log}"
    );
    found.0
}

#[test]
fn every_output_is_clangs_own() {
    for project in projects() {
        project.source("struct Shape { virtual void draw() {} } shape;\nint f() { int unused; return 0; }\n");
        project.write("options", "-DVALUE=1");
        project.write("long", (0..9000).map(|number| format!("-DNAME_{number}=1\n")).collect::<String>());
        for flags in [
            "-Wall -Wl,--unused",
            "-Wall -fcolor-diagnostics -fgpu-rdc",
            // The new driver gives the GPU's split debug information a random name.
            if project.clang_major < 23 {
                "-g -grecord-command-line -gsplit-dwarf"
            } else {
                "-g -grecord-command-line"
            },
            "-Xclang -fdump-vtable-layouts -Wp,@options",
            "--cuda-device-only @long",
        ] {
            let printed = assert_same_as_clang(&project, "", flags);
            assert!(!printed.contains("error: "), "{printed}");
        }
        assert_eq!(project.ok("find tmp -name 'rocwrap*'"), "");
    }
}

#[test]
fn a_failure_is_reported_as_by_clang_however_many_jobs_run() {
    for project in projects() {
        for failing in ["defined __gfx1030__", "defined __gfx906__", "!defined __HIP_DEVICE_COMPILE__"] {
            project.source(&format!("#warning each\n#if {failing}\n#error here\n#endif\n"));
            for settings in ["", "ROCWRAP_CACHE_JOBS=3"] {
                assert!(assert_same_as_clang(&project, settings, "").contains("error: here"));
            }
        }
    }
}

#[test]
fn a_failure_cancels_the_jobs_that_clang_would_not_have_started() {
    let project = need!(projects().pop());
    project.ok("mkfifo gate.h");
    project.source("#ifdef __gfx1030__\n#error first\n#else\n#include \"gate.h\"\n#endif\n");
    assert!(assert_same_as_clang(&project, "ROCWRAP_CACHE_JOBS=3", "").contains("error: first"));
}

#[test]
fn a_terminal_gets_clangs_colours() {
    need!(support::tool("script"));
    let mut project = need!(projects().pop());
    project.set("TERM", "xterm");
    project.source("#warning each\n");
    let on_terminal =
        |settings: &str| project.ok(&format!("script -qec 'env {settings} {}' /dev/null", project.line("")));
    let expected = on_terminal("ROCWRAP_SPLIT=false");
    assert!(expected.contains("\x1b["), "{expected}");
    for settings in ["", "ROCWRAP_CACHE_DIR=cache", "ROCWRAP_CACHE_DIR=cache"] {
        assert_eq!(on_terminal(settings), expected, "{settings}");
    }
}

#[test]
fn rocwrap_becomes_the_compiler_where_it_has_nothing_to_split_or_book() {
    need!(support::tool("strace"));
    let project = need!(projects().into_iter().next());
    project.write("plain.cpp", "int x;");
    let hip = project.line("-MD");
    for (line, waits) in [
        (hip.clone(), true),
        (format!("env ROCWRAP_SPLIT=false {hip}"), false),
        (format!("{hip} --cuda-host-only"), true),
        (format!("env ROCWRAP_MEMORY_LIMIT=0 {hip} --cuda-host-only"), false),
        ("rocwrap -MD -c plain.cpp".to_owned(), false),
    ] {
        // Without -f, strace follows only the process that it has started.
        project.ok(&format!("strace -o trace -e trace=execve {line}"));
        let becomes_compiler =
            project.text("trace").lines().any(|call| call.contains("clang") && call.ends_with("= 0"));
        assert_eq!(becomes_compiler, !waits, "{line}");
    }
}

#[test]
fn the_dependency_file_lists_the_gpus_headers_whoever_runs_the_jobs() {
    for project in projects() {
        project.source(READS_GPU_HEADER);
        project.write("other.hip", READS_GPU_HEADER.replace("gpu.h", "other.h"));
        for header in ["gpu.h", "other.h", "both.h"] {
            project.write(header, "");
        }
        project.write_executable("launcher", "#!/bin/sh\nexec \"$@\"\n");
        let expected = "k.o: k.hip both.h gpu.h\nboth.h:\ngpu.h:\n";
        for (settings, flags) in [
            ("", "-c"),
            ("", "-c -v"),
            ("", "-c -MJ k.json"),
            ("", "-c -fuse-cuid=hash"),
            ("", "-c -save-temps"),
            ("", "-c other.hip"),
            ("", "-fsyntax-only"),
            ("", "-MM -MF k.d"),
            ("ROCWRAP_CACHE_DIR=cache", "-c -g -gsplit-dwarf"),
            ("ROCWRAP_CACHE_DIR=cache", "-c -ftime-trace"),
        ] {
            let _ = fs::remove_file(project.path("k.d"));
            project.ok(&format!("env {settings} {} -MMD -MP k.hip {flags}", project.compiler));
            assert_eq!(project.text("k.d"), expected, "clang {} with {flags}", project.clang_major);
        }
        assert_eq!(project.text("other.d"), "other.o: other.hip both.h other.h\nboth.h:\nother.h:\n");
        project.alias("hipcc");
        project.ok(
            "env HIP_CLANG_LAUNCHER=./launcher hipcc -nogpuinc -nogpulib -MMD -MP -c k.hip -MF launched.d",
        );
        assert_eq!(project.text("launched.d"), expected);
    }
}

#[test]
fn the_dependency_file_is_whole_after_a_killed_pass() {
    let mut project = need!(projects().pop());
    project.set("ROCWRAP_TARGETS", "gfx1030");
    project.ok("mkfifo gpu.h");
    project.write("both.h", "");
    project.source(READS_GPU_HEADER);
    let mut compile = project.start(&project.line("-MMD"));
    wait_until("the pass starts", || !passes_of(compile.id()).is_empty());
    let pass = passes_of(compile.id()).remove(0);
    project.ok(&format!("sh -c 'kill -STOP {pass}; rm gpu.h; touch gpu.h; kill -KILL {pass}'"));
    assert!(compile.wait().unwrap().success());
    assert_eq!(project.text("k.d"), "k.o: k.hip both.h gpu.h\n");
}
