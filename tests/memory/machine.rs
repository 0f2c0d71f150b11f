//! A project with a ledger of its own, and compiles that stall until a test lets them go on.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
    process::Child,
    thread,
    time::Duration,
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;

use crate::support::project::{Project, passes_of, wait_until};

/// Gives a project a ledger of its own and a trace, and takes away its cache.
pub fn isolated(mut project: Project) -> Project {
    let trace = project.path("trace");
    project.use_own_ledger();
    project.set("ROCWRAP_TRACE", trace).unset("ROCWRAP_CACHE_DIR");
    project
}

pub fn with_limit(limit: &str) -> Option<Project> {
    let mut project = isolated(Project::on_one_system()?);
    project.set("ROCWRAP_MEMORY_LIMIT", limit);
    Some(project)
}

/// Makes `NAME.hip`, whose passes include the header `NAME.first`, read a comment of this many MiB into memory, and
/// include `NAME.second`. `close` turns such a header into a pipe, at which a pass stops until `open` is called.
pub fn write_source(project: &Project, name: &str, mebibytes: u64) {
    let ballast = File::create(project.path(format!("{name}.ballast"))).unwrap();
    ballast.write_all_at(b"/*", 0).and(ballast.write_all_at(b"*/\n", 2 + (mebibytes << 20))).unwrap();
    for gate in ["first", "second"] {
        project.write(format!("{name}.{gate}"), "");
    }
    // Through a macro the ballast stays out of the unit's ID.
    let text = format!(
        "#include \"{name}.first\"\n#define BALLAST \"{name}.ballast\"\n#include BALLAST\n#include \"{name}.second\"\n"
    );
    project.write(format!("{name}.hip"), text + crate::support::BARE_KERNEL);
}

pub fn close(project: &Project, gate: &str) {
    project.ok(&format!("sh -c 'rm {gate} && mkfifo {gate}'"));
}

pub fn open(project: &Project, gate: &str) {
    let _writer = File::options().read(true).write(true).open(project.path(gate)).unwrap();
    fs::rename(project.write("open", ""), project.path(gate)).unwrap();
}

pub fn line(project: &Project, name: &str) -> String {
    format!("{} -c {name}.hip -o {name}.o", project.compiler)
}

/// A compile that stops at its first gate.
pub fn stalled(project: &Project, name: &str) -> Child {
    write_source(project, name, 0);
    close(project, &format!("{name}.first"));
    project.start(&format!("env --default-signal {}", line(project, name)))
}

pub fn waiting(project: &Project) -> usize {
    let entries = walkdir::WalkDir::new(project.path("system/dev/shm")).into_iter().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("waiting-")).count()
}

/// Waits until this many of the compiles run a pass and the others wait, and sees that it stays so.
#[track_caller]
pub fn settle(project: &Project, compiles: &[Child], running: usize) {
    let state = || (compiles.iter().filter(|it| !passes_of(it.id()).is_empty()).count(), waiting(project));
    let expected = (running, compiles.len() - running);
    wait_until(&format!("{expected:?} run and wait"), || state() == expected);
    thread::sleep(Duration::from_millis(300));
    assert_eq!(state(), expected);
}

pub fn signal(id: u32, signal: Signal) {
    kill(Pid::from_raw(id as i32), signal).unwrap();
}

#[track_caller]
pub fn succeeds(compile: &mut Child) {
    wait_until("the compile ends", || compile.try_wait().unwrap().is_some());
    assert!(compile.wait().unwrap().success());
}

/// Requires the object that clang's driver makes.
#[track_caller]
pub fn has_right_object(project: &Project, name: &str) {
    let object = project.read(format!("{name}.o"));
    let plain = "env ROCWRAP_SPLIT=false ROCWRAP_MEMORY_LIMIT= ROCWRAP_TRACE= ROCWRAP_CACHE_DIR=";
    project.ok(&format!("{plain} {}", line(project, name)));
    assert!(project.read(format!("{name}.o")) == object, "{name}.o differs");
}

/// The jobs of the last traced call for this file.
pub fn traced_jobs(project: &Project, file: &str) -> Vec<Value> {
    let calls: Vec<Value> =
        project.text("trace").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let call = calls.iter().rfind(|call| call["file"].as_str().unwrap().ends_with(file)).unwrap();
    call["jobs"].as_array().unwrap().clone()
}

pub fn restarts(project: &Project, file: &str) -> Vec<u64> {
    traced_jobs(project, file).iter().map(|job| job["restarts"].as_u64().unwrap_or(0)).collect()
}
