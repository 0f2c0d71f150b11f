//! The purposes of a probe, and the paths by which one is recognised.

use std::path::{Path, PathBuf};

use crate::sys::host::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// The build system only learns the compiler's name and version. This probe gets no target, because CMake
    /// would take one that it saw here for the project's default.
    Identification,
    /// The build system tests that the compiler works. This probe gets the targets that real compiles will get.
    SelfTest,
    /// The build system tests one feature, which may be the support for a target.
    FeatureTest,
}

/// The paths of a command, all absolute.
pub struct Files<'a> {
    /// This is the command's only source. A link has none, and a command with several is never a probe.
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
