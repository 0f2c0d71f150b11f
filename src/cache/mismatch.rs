//! Why an entry that was found cannot be used.

use std::{fmt, path::PathBuf};

#[derive(Debug, PartialEq)]
pub enum Mismatch {
    Changed(PathBuf),
    /// A file has come or gone at this path, or in this directory.
    Search(PathBuf),
    /// These paths were links to one file and are now copies, or the other way round.
    Links(Vec<PathBuf>),
    /// The result holds this path, or may.
    HoldsPath(PathBuf),
    /// The diagnostics name an old directory in a way that cannot be translated.
    Diagnostics,
    /// The directories lie within each other in another way.
    Layout(PathBuf),
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed(path) => write!(f, "{} has changed", path.display()),
            Self::Search(path) => write!(f, "a file has come or gone in {}", path.display()),
            Self::Links(paths) => write!(f, "the links among {paths:?} have changed"),
            Self::HoldsPath(path) => write!(f, "the result may hold the path {}", path.display()),
            Self::Diagnostics => write!(f, "the diagnostics name another directory"),
            Self::Layout(path) => write!(f, "{} has another place among the directories", path.display()),
        }
    }
}
