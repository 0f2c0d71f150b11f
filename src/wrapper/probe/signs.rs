//! The purposes of a probe, and the paths by which one is recognised.

use std::path::{Path, PathBuf};

use crate::sys::host::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// It only learns the compiler's name and version. CMake would take any target that it saw here for
    /// the project's default.
    Identification,
    /// It tests the compiler itself, with the targets that real compiles will get.
    SelfTest,
    /// It tests a feature, which may be a target.
    FeatureTest,
}

/// The paths of a command, all absolute.
pub struct Files<'a> {
    /// Its one source. A link has none, and a command with several is no probe.
    pub source: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub host: &'a Host,
}

pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn stem(path: &Path) -> &str {
    name(path).rsplit_once('.').map_or(name(path), |(stem, _)| stem)
}
