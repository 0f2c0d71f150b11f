//! Work that targets share, with real compilers. The oracle is the same command as clang's driver runs it.

#[path = "../support/mod.rs"]
mod support;

mod builds;
mod cached;
mod families;
mod links;
mod no_gpu_code;
mod table;
mod twins;

use std::fs;

use support::project::{Counts, Project};

/// A project for each compiler that the table knows, with these targets.
fn projects(targets: &str) -> Vec<Project> {
    let mut projects = Project::for_each_driver();
    projects.retain(is_known);
    for project in &mut projects {
        project.set("ROCWRAP_TARGETS", targets);
    }
    projects
}

/// A vendor's fork or a snapshot shares nothing. `scripts/test` has only final releases in its passes of these tests.
fn is_known(project: &Project) -> bool {
    if std::env::var_os("TEST_SYSTEM").is_some() {
        return true;
    }
    project.ok(&format!("env ROCWRAP_TARGETS=gfx1030,gfx1031 {}", project.line("-DKNOWN")));
    project.counts().of("unshared.compiler") == 0
        || support::skip::<()>("a release of upstream's clang").is_some()
}

/// The system's own compiler, with its device libraries.
fn project_with_libraries(targets: &str) -> Option<Project> {
    let mut project = projects(targets).into_iter().next()?;
    project.compiler = project.compiler.replace(" -nogpulib", "");
    Some(project)
}

/// Compiles with an empty cache and with none, and requires clang's status, diagnostics and object of both.
#[track_caller]
fn cold(project: &Project, flags: &str) -> Counts {
    let _ = fs::remove_dir_all(project.path("cache"));
    let (cached, counts) = project.compare(flags);
    let object = fs::read(project.path("k.o")).ok();
    let line = format!("env ROCWRAP_CACHE_DIR= ROCWRAP_LOG=./log {}", project.line(flags));
    project.write("log", "");
    let (outcome, uncached_object) = project.outcome_and_object(&line);
    assert_eq!((outcome.status, outcome.stderr), (cached.status, cached.stderr), "{flags}");
    assert!(object == uncached_object, "the objects differ without a cache, with `{flags}`");
    let log = project.text("log");
    let shared =
        log.lines().filter(|line| line.contains("share: the pass") && !line.contains("shares nothing"));
    assert_eq!(shared.count() as u64, counts.of("pass.shared"), "`{flags}` without a cache: {counts:?}");
    counts
}

/// `cold` for a compile that has to work.
#[track_caller]
fn check_cold(project: &Project, flags: &str) -> Counts {
    let counts = cold(project, flags);
    assert!(project.path("k.o").exists(), "{}", project.run(&project.line(flags)).stderr);
    counts
}

/// How many times the last compile without a cache has run clang with `option`.
fn runs_with(project: &Project, option: &str) -> usize {
    let log = project.text("log");
    log.lines()
        .filter(|line| line.contains("jobs: running") && line.contains(&format!("\"{option}\"")))
        .count()
}
