//! The command that will run, and the reason for each way in which it differs from the caller's.

use std::{ffi::OsString, path::PathBuf, process::Command};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Absolute, and also the program's `argv[0]`: GCC finds cc1plus from it.
    pub program: PathBuf,
    /// With response files expanded.
    pub args: Vec<OsString>,
    /// Variables to set, or with `None` to remove.
    pub env: Vec<(&'static str, Option<OsString>)>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub rule: &'static str,
    pub why: String,
    pub removed: Vec<OsString>,
    pub added: Vec<OsString>,
}

impl Plan {
    /// A command for `program` in the plan's environment.
    pub fn command_for(&self, program: impl Into<PathBuf>) -> Command {
        let mut command = Command::new(program.into());
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}
