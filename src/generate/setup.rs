//! What a project adds to a generated toolchain, besides its files.

use super::environment::Variables;
use crate::finding::Finding;

#[derive(Debug, Default)]
pub struct Setup {
    pub variables: Variables,
    /// CMake cache entries.
    pub cmake: Vec<(String, String)>,
    pub bazel_flags: Vec<String>,
    /// Macros for every compile.
    pub defines: Vec<String>,
    /// Printed on stderr.
    pub notes: Vec<Finding>,
}
