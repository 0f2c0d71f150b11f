//! Finds a ccache or sccache that runs rocwrap as its compiler.

use std::process::Command;

use crate::sys::{
    ancestors::{self, Process},
    host::Host,
};

/// This many ancestors are searched for the cache, since scripts may run between it and rocwrap.
const MAX_DISTANCE: usize = 4;

#[derive(Clone, Copy)]
pub struct CacheInFront(Process);

impl CacheInFront {
    /// Returns the nearest cache of either kind.
    pub fn any() -> Option<Self> {
        ancestors::all()
            .take(MAX_DISTANCE)
            .map(Self)
            .find(|it| it.runs("ccache") || it.runs("sccache") || it.0.has_variable("SCCACHE_START_SERVER=1"))
    }

    /// Returns the nearest cache if it is ccache. ccache sets `CCACHE_DISABLE` for the compilers that it runs, so
    /// other compiles need not read /proc.
    pub fn ccache(host: &Host) -> Option<Self> {
        host.var("CCACHE_DISABLE")?;
        Self::any().filter(|it| it.runs("ccache"))
    }

    /// Whether an `-E` command is one that the cache runs to compute its key. A cache that was itself given `-E` is
    /// only passing on the user's command.
    pub fn preprocesses_for_its_key(self) -> bool {
        !self.0.arguments().iter().any(|word| word == "-E")
    }

    /// Returns the value of one of ccache's settings. Its command line outranks its config files.
    pub fn setting(self, name: &str) -> Option<String> {
        let given = |word: &String| Some(word.strip_prefix(name)?.strip_prefix('=')?.to_owned());
        self.0.arguments().iter().rev().find_map(given).or_else(|| {
            let answer = Command::new(self.0.program()).args(["--get-config", name]).output().ok()?;
            answer.status.success().then(|| String::from_utf8_lossy(&answer.stdout).trim().to_owned())
        })
    }

    fn runs(self, name: &str) -> bool {
        self.0.program().file_name().is_some_and(|file| file.as_encoded_bytes().starts_with(name.as_bytes()))
    }
}
