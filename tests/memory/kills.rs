//! Passes and links that are killed as the kernel would when memory runs out.

use std::{fs, process::Child};

use nix::sys::signal::Signal;

use crate::{
    machine::*,
    need,
    support::{
        self,
        project::{Project, passes_of, wait_until},
    },
};

/// Kills the compile's pass once `is_time` holds for its command line, and waits until it is gone.
fn kill_pass(compile: &Child, is_time: impl Fn(&str) -> bool) {
    let is_due =
        |id: &String| fs::read_to_string(format!("/proc/{id}/cmdline")).is_ok_and(|line| is_time(&line));
    let mut pass = None;
    wait_until("the pass runs", || {
        pass = passes_of(compile.id()).into_iter().find(is_due);
        pass.is_some()
    });
    let pass = pass.unwrap();
    signal(pass.parse().unwrap(), Signal::SIGKILL);
    wait_until("it has ended", || !passes_of(compile.id()).contains(&pass));
}

/// Enough code to keep a back end busy for about a second.
fn many_kernels() -> String {
    let kernel = |number| {
        format!(
            "__attribute__((global)) void k{number}(float *v) {{ for (int i = 0; i < 24; i++) v[i] /= v[i + {number}]; }}\n"
        )
    };
    (1..50).map(kernel).collect()
}

#[test]
fn a_killed_pass_starts_again_and_its_finished_siblings_are_kept() {
    for limit in ["2GiB", "0"] {
        let mut project = need!(with_limit(limit));
        project.set("ROCWRAP_TARGETS", "gfx1030,gfx906");
        project.ok("mkfifo gate");
        project.source("#ifdef __gfx906__\n#include \"gate\"\n#endif\n");
        let mut compile = project.start(&project.line(""));
        kill_pass(&compile, |line| line.contains("\0gfx906\0"));
        open(&project, "gate");
        succeeds(&mut compile);
        assert_eq!(restarts(&project, "k.hip"), [0, 0, 1, 0, 0, 0]);
        has_right_object(&project, "k");
    }
}

#[test]
fn a_pass_that_is_killed_again_runs_alone_and_then_fails_with_the_figures() {
    let project = need!(with_limit("4GiB"));
    let mut other = [stalled(&project, "other")];
    settle(&project, &other, 1);
    write_source(&project, "big", 0);
    close(&project, "big.first");
    let mut compile = project.start(&format!("sh -c 'exec {} 2>errors'", line(&project, "big")));
    kill_pass(&compile, |_| true);
    kill_pass(&compile, |_| true);
    wait_until("it waits for the other compile", || waiting(&project) == 1);
    open(&project, "other.first");
    kill_pass(&compile, |_| true);
    succeeds(&mut other[0]);
    assert_eq!(compile.wait().unwrap().code(), Some(2));
    let errors = project.text("errors");
    for part in
        ["big.hip: the pass for gfx1030 was killed 3 times", "had reached", "is free", "4.0 GiB", "remedy"]
    {
        assert!(errors.contains(part), "{errors}");
    }
    assert!(!project.path("big.o").exists());
}

#[test]
fn a_pass_that_is_killed_after_printing_its_ir_still_serves_its_relatives_and_the_cache() {
    need!(crate::support::recent_rocm());
    for project in Project::for_each_driver().into_iter().filter(|it| (21..23).contains(&it.clang_major)) {
        let mut project = isolated(project);
        let cache = project.path("cache");
        project.set("ROCWRAP_CACHE_DIR", cache).set("ROCWRAP_TARGETS", "gfx1100,gfx1101");
        project.source(&many_kernels());
        let mut compile = project.start(&project.line(""));
        let has_printed =
            || project.files_under("tmp").iter().any(|it| it.to_string_lossy().ends_with("-before.ll"));
        kill_pass(&compile, |_| has_printed());
        succeeds(&mut compile);
        assert_eq!(restarts(&project, "k.hip")[0], 1);
        has_right_object(&project, "k");
        project.counts();
        project.source(&(many_kernels() + "int host_only;\n"));
        project.check("").are("pass.ir=2");
    }
}

#[test]
fn a_targets_link_that_is_killed_starts_again() {
    for project in Project::for_each_driver() {
        let mut project = isolated(project);
        project.set("ROCWRAP_TARGETS", "gfx1030,gfx906");
        project.source(&many_kernels());
        project.ok(&project.line("-fgpu-rdc -fPIC"));
        let line = "rocwrap -nogpulib -O2 -fgpu-rdc -shared k.o -o k.so";
        let mut link = project.start(line);
        wait_until("the linker runs", || {
            support::linkers_in(project.root()).first().inspect(|id| signal(**id, Signal::SIGKILL)).is_some()
        });
        succeeds(&mut link);
        assert_eq!(restarts(&project, "k.so"), [1, 0]);
        let library = project.read("k.so");
        project.ok(&format!("env ROCWRAP_SPLIT=false {line}"));
        assert!(project.read("k.so") == library);
    }
}
