//! The reasons for which a compile does not finish as jobs.

use std::io;

use tracing::debug;

use crate::error::Error;

/// Why a command is left to clang's driver, or runs without the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bypass {
    NotACompile,
    NotHip,
    NotSplit,
    Launcher,
    SeveralSources,
    SpecialFile,
    Verbose,
    SideOutput,
    Precompiled,
    HiddenInput,
    InputChanged,
    UnstableCuid,
    Script,
    UnknownJobs,
    ToolFailed,
    FileError,
}

#[derive(Debug)]
pub enum Stop {
    Bypass(Bypass),
    /// A signal has come, or an earlier job has failed, so the result is no longer wanted.
    Cancelled,
    /// The driver would fail too, and could not say why.
    Failed(Error),
}

impl From<Bypass> for Stop {
    fn from(reason: Bypass) -> Self {
        Self::Bypass(reason)
    }
}

/// After an error with a file the driver runs the command. It meets the same full disk or missing directory, and
/// reports that in clang's words.
impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        debug!("jobs: {error}");
        Self::Bypass(Bypass::FileError)
    }
}
