//! Finds the real tools that tests need.

use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    thread,
};

/// `scripts/test` sets this to `bookworm`, `sid`, `rocm7` or `clang24`, having installed every tool.
fn system() -> Option<String> {
    env::var("TEST_SYSTEM").ok()
}

fn report_skip(why: &str) {
    // Not eprintln!, which the test harness would hide.
    let line = format!("SKIPPED {}: {why}\n", thread::current().name().unwrap_or("a test"));
    io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Reports that `missing` is absent: a visible skip for users, a failure under `scripts/test`.
pub fn skip<T>(missing: &str) -> Option<T> {
    assert!(system().is_none(), "{missing} is missing");
    report_skip(&format!("needs {missing}"));
    None
}

/// For a test whose tools `scripts/test` sets up on one system only.
pub fn on_system(name: &str) -> Option<()> {
    on_systems(&[name])
}

/// For a test whose tools `scripts/test` sets up everywhere but on Debian 12.
pub fn on_recent_system() -> Option<()> {
    on_systems(&["sid", "rocm7", "clang24"])
}

pub fn on_systems(names: &[&str]) -> Option<()> {
    if system().is_some_and(|system| names.contains(&system.as_str())) {
        return Some(());
    }
    report_skip(&format!("runs in these passes of scripts/test: {}", names.join(", ")));
    None
}

/// For a test that needs a newer clang than Debian 12 has, and nothing else.
pub(super) fn skip_on_old_clang<T>(major: u32) -> Option<T> {
    assert!(system().is_none_or(|system| system == "bookworm"), "clang {major} is missing");
    report_skip(&format!("needs clang {major} or later"));
    None
}

pub fn tool(name: &str) -> Option<PathBuf> {
    which::which_in(name, Some(super::sandbox::PATH), "/").ok().or_else(|| skip(name))
}

/// Where `scripts/test` keeps what it downloads.
pub fn data_dir() -> PathBuf {
    env::var_os("TEST_DATA").map_or_else(|| "/var/tmp/rocwrap-test-data".into(), PathBuf::from)
}
