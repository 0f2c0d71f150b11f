//! The CMake toolchain file, and the rules for Triton and aotriton.

#[path = "../support/mod.rs"]
mod support;

mod aotriton;
mod builds;
mod triton;
mod triton_bridge;
mod triton_llvm;
mod variables;

use std::{collections::BTreeMap, fs, path::Path};

use support::Sandbox;
use walkdir::WalkDir;

/// A sandbox with a copy of `projects/` in `src/`.
fn sandbox(targets: &str) -> Option<Sandbox> {
    support::rocm()?;
    support::tool("cmake")?;
    support::tool("ninja")?;
    let mut sandbox = Sandbox::new();
    sandbox.set("ROCWRAP_TARGETS", targets);
    let projects = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/toolchain_file/projects");
    for entry in WalkDir::new(&projects).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let relative = entry.path().strip_prefix(&projects).unwrap();
        sandbox.write(Path::new("src").join(relative), fs::read(entry.path()).unwrap());
    }
    Some(sandbox)
}

/// Runs CMake with nothing in the environment but the system's own PATH.
#[track_caller]
fn cmake(sandbox: &Sandbox, arguments: &str) -> support::Outcome {
    sandbox.run(&format!("env -i PATH=/usr/bin cmake {arguments}"))
}

/// What `projects/report.cmake` wrote down in `build/`.
fn seen(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let report = sandbox.text("build/variables.txt");
    report
        .lines()
        .filter_map(|line| line.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    assert!(phrases.iter().all(|phrase| text.contains(phrase)), "expected {phrases:?} in:\n{text}");
}
