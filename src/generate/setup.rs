//! The settings that a project adds to a generated toolchain, apart from the files that it puts into the
//! tree.

use super::environment::Variables;
use crate::finding::Finding;

#[derive(Debug, Default)]
pub struct Setup {
    pub variables: Variables,
    /// CMake cache entries.
    pub cmake: Vec<(String, String)>,
    pub bazel_flags: Vec<String>,
    /// Macros that the Bazel toolchain defines in every compile.
    pub defines: Vec<String>,
    /// Findings to print on stderr once the toolchain is written.
    pub findings: Vec<Finding>,
}
