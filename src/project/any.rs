//! Any project that `--for` does not name. It needs only the compiler.

use camino::{Utf8Path, Utf8PathBuf};

use super::interface::{Project, ToolchainFile};
use crate::{
    context::Context,
    error::Result,
    finding::Finding,
    generate::{Setup, Tree},
};

pub struct AnyProject {
    pub source: Option<Utf8PathBuf>,
}

impl Project for AnyProject {
    fn source(&self) -> Option<&Utf8Path> {
        self.source.as_deref()
    }

    fn prepare(&self, _: &Context, _: &mut Tree) -> Result<Setup> {
        Ok(Setup::default())
    }

    fn check(&self, _: &Context) -> Result<Vec<Finding>> {
        Ok(Vec::new())
    }

    fn toolchain_file(&self) -> ToolchainFile {
        ToolchainFile::Preferred
    }

    fn compiles_hip_with_cmake(&self) -> bool {
        true
    }
}
