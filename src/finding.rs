//! A problem or a note that `doctor` or a project's check reports, with its cause and its remedy.

use std::{collections::BTreeMap, fmt};

use camino::Utf8PathBuf;
use serde::Serialize;

use crate::error::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// A name in kebab case. Scripts match on it, so it must not change between releases.
    pub id: &'static str,
    pub severity: Severity,
    pub cause: String,
    pub remedy: String,
    /// The rules of the Triton bridge that the finding is about, if it is about one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<BridgeRule>,
}

/// One rule of the bridge between a Triton release and an LLVM release.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BridgeRule {
    pub name: String,
    /// What changed in LLVM.
    pub change: String,
    /// The number of edits in each file.
    pub places: BTreeMap<Utf8PathBuf, usize>,
}

impl Finding {
    pub fn new(
        id: &'static str,
        severity: Severity,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { id, severity, cause: cause.into(), remedy: remedy.into(), rules: Vec::new() }
    }

    /// Turns an error that would stop a build into a finding.
    pub fn from_error(id: &'static str, severity: Severity, error: Error) -> Self {
        Self::new(id, severity, error.cause, error.remedy.unwrap_or_default())
    }
}
