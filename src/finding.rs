//! One thing that a check found.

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
    /// Stable across releases, in kebab case.
    pub id: &'static str,
    pub severity: Severity,
    pub cause: String,
    pub remedy: String,
}

impl Finding {
    pub fn new(
        id: &'static str,
        severity: Severity,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { id, severity, cause: cause.into(), remedy: remedy.into() }
    }
}
