//! Where the user says that parts are.

use std::fmt::Display;

use camino::Utf8PathBuf;

use crate::error::Error;

pub const ROCM_FLAG: &[&str] = &["--rocm-path"];
pub const HIP_FLAG: &[&str] = &["--hip-path"];
pub const BITCODE_FLAGS: &[&str] = &["--rocm-device-lib-path", "--hip-device-lib-path"];
pub const GCC_FLAGS: &[&str] = &["--gcc-install-dir", "--gcc-toolchain"];

#[derive(Clone, Debug)]
pub struct Hint {
    pub path: Utf8PathBuf,
    /// The key, flag or variable.
    pub origin: String,
}

#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// HIP's root comes before ROCm's; they differ only where an install is split.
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
