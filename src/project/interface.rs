//! What `generate`, `env`, `run` and `doctor` ask of a project.

use camino::Utf8Path;

use crate::{
    config::Config,
    context::Context,
    error::Result,
    finding::Finding,
    generate::{Setup, Tree},
};

pub trait Project {
    /// The absolute path of the project's checkout, if it is known.
    fn source(&self) -> Option<&Utf8Path>;

    /// Adds the project's files to a tree, and returns the settings that go with them.
    fn prepare(&self, context: &Context, tree: &mut Tree) -> Result<Setup>;

    /// Reports what the project needs and this machine lacks. It writes nothing.
    fn check(&self, context: &Context) -> Result<Vec<Finding>>;

    /// Applies the settings that the project implies, before a toolchain is generated for it.
    fn adjust_config(&self, _config: &mut Config) {}

    fn toolchain_file(&self) -> ToolchainFile {
        ToolchainFile::Unused
    }

    /// Whether a CMake build of the project has rocwrap compile GPU code. If so, `generate cmake` refuses
    /// targets that the HIP compiler cannot build.
    fn compiles_hip_with_cmake(&self) -> bool {
        false
    }

    /// Whether the files that `prepare` adds depend on the targets. Builds for different targets cannot share a
    /// root then.
    fn files_depend_on_targets(&self) -> bool {
        false
    }
}

/// Whether `env` and `run` give a project a CMake toolchain file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolchainFile {
    Unused,
    /// The project gets one, unless `CMAKE_TOOLCHAIN_FILE` already names a file that rocwrap cannot chain to.
    Preferred,
    /// The project's settings reach it in no other way, so it always gets one.
    Required,
}
