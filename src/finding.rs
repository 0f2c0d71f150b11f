//! A problem or a note that `doctor` or a project's check reports, with its cause and its remedy.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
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
}
