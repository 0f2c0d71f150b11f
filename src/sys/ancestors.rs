//! The processes that have started this one, as `/proc` shows them.

use std::{fs, iter, os::unix::process::parent_id, path::PathBuf};

#[derive(Clone, Copy)]
pub struct Process(pub u32);

pub fn parent() -> Process {
    Process(parent_id())
}

/// Returns this process's ancestors, starting with its parent.
pub fn all() -> impl Iterator<Item = Process> {
    iter::successors(Some(parent()), |process| process.status_field(4)?.parse().ok().map(Process))
}

impl Process {
    /// A field of `/proc/PID/stat` after the program's name, by its number in proc(5).
    fn status_field(self, number: usize) -> Option<String> {
        let status = fs::read_to_string(format!("/proc/{}/stat", self.0)).ok()?;
        Some(status.rsplit(") ").next()?.split(' ').nth(number - 3)?.to_owned())
    }

    /// Returns when the process started, in clock ticks since boot.
    pub fn start_time(self) -> Option<String> {
        self.status_field(22)
    }

    /// Returns the file that the process runs. For another user's process, only the name that it was called by
    /// can be read.
    pub fn program(self) -> PathBuf {
        fs::read_link(format!("/proc/{}/exe", self.0))
            .unwrap_or_else(|_| self.arguments().into_iter().next().unwrap_or_default().into())
    }

    pub fn arguments(self) -> Vec<String> {
        self.words("cmdline")
    }

    pub fn has_variable(self, assignment: &str) -> bool {
        self.words("environ").iter().any(|variable| variable == assignment)
    }

    fn words(self, file: &str) -> Vec<String> {
        let bytes = fs::read(format!("/proc/{}/{file}", self.0)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).split('\0').map(str::to_owned).collect()
    }
}
