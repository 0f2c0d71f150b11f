//! The hints that discovery takes: paths at which the user says that parts of the toolchain are.

use std::fmt::Display;

use camino::Utf8PathBuf;

use crate::error::Error;

pub const ROCM_FLAG: &[&str] = &["--rocm-path"];
pub const HIP_FLAG: &[&str] = &["--hip-path"];
pub const BITCODE_FLAGS: &[&str] = &["--rocm-device-lib-path", "--hip-device-lib-path"];
pub const GCC_INSTALL_FLAG: &[&str] = &["--gcc-install-dir"];
pub const GCC_FLAGS: &[&str] = &["--gcc-install-dir", "--gcc-toolchain"];

#[derive(Clone, Debug)]
pub struct Hint {
    pub path: Utf8PathBuf,
    /// The config key, flag or variable that gave the path.
    pub origin: String,
}

#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// If both are named, HIP's root comes before ROCm's. They differ only where HIP is installed apart from the
    /// rest.
    pub roots: Vec<Hint>,
    pub clang: Option<Hint>,
    pub bitcode: Option<Hint>,
    pub runtime_dir: Option<Hint>,
    pub host_compiler: Option<Hint>,
    pub gcc: Option<Hint>,
}

impl Hint {
    pub(super) fn wrong(&self, why: impl Display) -> Error {
        Error::new(format!("{} names {}, but {why}", self.origin, self.path))
            .remedy(format!("correct or remove {}", self.origin))
    }
}
