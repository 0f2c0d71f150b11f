//! `rocwrap generate bazel`, the crosstool name and `--for xla`.

mod builds;
mod crosstool;
mod repository;
mod server;
#[path = "../support/mod.rs"]
mod support;
mod xla;

use std::path::Path;

/// The GPU targets in a file.
#[track_caller]
fn targets_in(path: impl AsRef<Path>) -> Vec<String> {
    rocwrap::inspect::targets(path.as_ref()).unwrap().iter().map(ToString::to_string).collect()
}

/// Puts GCC first on PATH through links two directories from the real ones, as Gentoo does.
fn link_gcc(sandbox: &support::Sandbox) {
    for name in ["gcc", "g++"] {
        sandbox.link(format!("bin/{name}"), format!("/usr/bin/{name}"));
    }
}
