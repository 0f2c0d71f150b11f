//! How well a library supports one GPU.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Support {
    Yes,
    /// Tensile has kernels that are tuned for this GPU.
    Tuned,
    /// Tensile has only its general kernels for this GPU.
    Fallback,
    /// Only some of the library's bundles have code for this GPU.
    Partial,
    No,
    Broken,
    /// The library holds no GPU code: it compiles its kernels at run time, or keeps them elsewhere.
    Unknown,
}

/// The support, and the reason if the library lacks code for the GPU or is broken.
pub type Verdict = (Support, Option<String>);

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
