//! Parallel jobs, jobserver tokens and signals.

use std::{
    fs::{self, File},
    io::{Read, Write},
    os::unix::process::ExitStatusExt,
    path::Path,
    process::Child,
    thread,
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::{
    need,
    project::{Project, passes_of, wait_until},
    support,
};

/// A project of four passes, each of which waits for ever to read a header that is a pipe.
fn stalled() -> Option<Project> {
    let mut project = Project::new()?;
    project.set("ROCWRAP_TARGETS", "gfx900,gfx906,gfx1030");
    project.ok("mkfifo gate.h");
    project.source("#include \"gate.h\"\n");
    Some(project)
}

fn tokens_in(pool: &mut File) -> Vec<u8> {
    let mut tokens = Vec::new();
    let _ = pool.read_to_end(&mut tokens);
    tokens.sort();
    tokens
}

/// Waits for this many passes, and sees that no more start.
#[track_caller]
fn settle_at(compile: &Child, count: usize) -> Vec<String> {
    wait_until("the passes start", || passes_of(compile.id()).len() >= count);
    thread::sleep(Duration::from_millis(200));
    let passes = passes_of(compile.id());
    assert_eq!(passes.len(), count);
    passes
}

fn end(mut compile: Child, signal: Signal) -> Option<i32> {
    kill(Pid::from_raw(compile.id() as i32), signal).unwrap();
    compile.wait().unwrap().signal()
}

#[test]
fn passes_are_serial_unless_configured() {
    let project = need!(stalled());
    for (setting, count) in [
        ("", 1),
        ("ROCWRAP_CACHE_JOBS=3", 3),
        ("MAKEFLAGS=--jobserver-auth=3,4", 1),
        ("ROCWRAP_CACHE_DIR= ROCWRAP_CACHE_JOBS=2", 2),
    ] {
        let compile = project.start(&format!("env {setting} {}", project.line("")));
        settle_at(&compile, count);
        end(compile, Signal::SIGTERM);
    }
}

#[test]
fn a_signal_ends_the_passes_returns_the_tokens_and_leaves_nothing() {
    let mut project = need!(stalled());
    let mut pool = support::offer_tokens(&mut project, b"");
    for signal in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
        pool.write_all(b"ab").unwrap();
        let compile = project.start(&format!("env --default-signal {}", project.line("-MD")));
        let passes = settle_at(&compile, 3);
        assert_eq!(tokens_in(&mut pool), b"");
        assert_eq!(end(compile, signal), Some(signal as i32));
        assert_eq!(tokens_in(&mut pool), b"ab");
        assert!(passes.iter().all(|id| !Path::new("/proc").join(id).exists()));
        assert_eq!(project.ok("find . -name 'k.[od]' -o -name '.rocwrap-*' -o -path './tmp/*'"), "");
    }
}

#[test]
fn offload_jobs_runs_that_many_passes() {
    need!(support::on_systems(&["rocm7", "clang24"]));
    let project = need!(stalled());
    let compile = project.start(&project.line("--offload-new-driver --offload-jobs=2"));
    settle_at(&compile, 2);
    end(compile, Signal::SIGTERM);
}

/// The command lines of the living processes, however far below rocwrap, that work in the project's directory.
fn commands_in(project: &Project) -> Vec<String> {
    let ids = support::processes_in(project.root());
    ids.iter().filter_map(|id| fs::read_to_string(format!("/proc/{id}/cmdline")).ok()).collect()
}

#[test]
fn nothing_outlives_a_killed_rocwrap_and_the_next_compile_sweeps_up() {
    let project = need!(stalled());
    project.write("quick.hip", "");
    let running = project.start(&project.line("-o running.o --cuda-host-only"));
    let other_pass = settle_at(&running, 1).remove(0);
    let scratch_dirs = || project.ok("find tmp -maxdepth 1 -name 'rocwrap-*'").lines().count();
    let has_pass =
        || commands_in(&project).iter().any(|line| line.contains("\0-cc1\0") && line.contains("is-device"));
    for settings in ["ROCWRAP_CACHE_JOBS=3", "ROCWRAP_CACHE_DIR="] {
        let compile = project.start(&format!("env {settings} {}", project.line("")));
        wait_until("a pass starts", has_pass);
        end(compile, Signal::SIGKILL);
        wait_until("only the other compile is left", || commands_in(&project).len() == 2);
        assert_eq!(scratch_dirs(), 2);
        project.ok(&format!("{} -c quick.hip '-DRUN={settings}'", project.compiler));
        assert_eq!(scratch_dirs(), 1);
    }
    assert_eq!(passes_of(running.id()), [other_pass]);
    end(running, Signal::SIGTERM);
}

#[test]
fn the_programs_that_a_tool_has_started_end_with_rocwrap() {
    let mut project = need!(Project::new());
    project.alias("hipcc");
    project.write_executable("launcher", "#!/bin/sh\nsleep 600\n");
    project.set("HIP_CLANG_LAUNCHER", "./launcher");
    for signal in [Signal::SIGKILL, Signal::SIGTERM] {
        let compile = project.start("hipcc -nogpuinc -nogpulib -MD -c k.hip");
        wait_until("the tool starts one", || {
            commands_in(&project).iter().any(|line| line.starts_with("sleep"))
        });
        assert_eq!(end(compile, signal), Some(signal as i32));
        wait_until("all have ended", || commands_in(&project).is_empty());
    }
}

#[test]
fn a_crashed_pass_is_not_stored_and_the_compiler_takes_over() {
    let mut project = need!(stalled());
    project.set("ROCWRAP_TARGETS", "gfx1030");
    let mut compile = project.start(&project.line(""));
    let pass = settle_at(&compile, 1).remove(0);
    fs::remove_file(project.path("gate.h")).unwrap();
    project.write("gate.h", "");
    kill(Pid::from_raw(pass.parse().unwrap()), Signal::SIGALRM).unwrap();
    assert!(compile.wait().unwrap().success());
    project.counts().are("bypass.tool-failed");
    project.check("").are("command.miss");
}

#[test]
fn tokens_come_back_after_success_and_after_an_error() {
    let mut project = need!(Project::new());
    project.set("ROCWRAP_TARGETS", "gfx900,gfx906,gfx1030");
    let mut pool = support::offer_tokens(&mut project, b"");
    for text in
        ["int f() { int unused; return 0; }\n", "#ifdef __gfx906__\n#error second\n#endif\n#warning each\n"]
    {
        project.source(text);
        pool.write_all(b"ab").unwrap();
        assert_ne!(project.compare("-Wall").0.stderr, "");
        assert_eq!(tokens_in(&mut pool), b"ab");
    }
}

#[test]
fn make_lends_its_idle_jobs() {
    need!(support::tool("make"));
    let project = need!(stalled());
    project.write("Makefile", format!("k.o:\n\t+@echo $$$$ > pid; exec {}\n", project.line("")));
    let mut make = project.start("sh -c 'exec make -j2 2> errors'");
    let compile = || fs::read_to_string(project.path("pid")).ok()?.trim().parse::<u32>().ok();
    wait_until("two passes run", || compile().is_some_and(|id| passes_of(id).len() == 2));
    kill(Pid::from_raw(compile().unwrap() as i32), Signal::SIGTERM).unwrap();
    make.wait().unwrap();
    assert!(!project.text("errors").contains("jobserver"), "{}", project.text("errors"));
}
