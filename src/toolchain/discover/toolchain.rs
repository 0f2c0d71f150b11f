//! The record of what was found.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Bitcode, Clang, Flaw, Gcc, Hip, HostCompiler, Rejection};
use crate::error::{Error, Result};

/// An install's parts. Any may be missing, and the method with a part's name then returns an error that says
/// where rocwrap looked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Toolchain {
    /// The row of `toolchains/layouts.toml` that matched.
    pub layout: Option<String>,
    pub hip: Option<Hip>,
    pub runtime: Option<Located>,
    pub clang: Option<Clang>,
    pub lld: Option<Located>,
    pub bitcode: Option<Bitcode>,
    pub gcc: Option<Gcc>,
    /// This is set if `host_compiler` names a clang. Otherwise the host compiler is the driver of `gcc`.
    pub host_clang: Option<Clang>,
    #[serde(skip)]
    pub rejected: Vec<Rejected>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Located {
    pub path: Utf8PathBuf,
    #[serde(skip)]
    pub origin: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Hip,
    Runtime,
    Clang,
    Lld,
    Bitcode,
    Gcc,
}

/// A candidate for a part, with the reason why it was not used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rejected {
    pub part: Part,
    pub path: Utf8PathBuf,
    pub why: String,
    #[serde(skip)]
    pub flaw: Flaw,
}

impl Toolchain {
    pub fn hip(&self) -> Result<&Hip> {
        self.hip.as_ref().ok_or_else(|| self.missing(Part::Hip))
    }

    /// The library file of libamdhip64.
    pub fn runtime(&self) -> Result<&Located> {
        self.runtime.as_ref().ok_or_else(|| self.missing(Part::Runtime))
    }

    pub fn clang(&self) -> Result<&Clang> {
        self.clang.as_ref().ok_or_else(|| self.missing(Part::Clang))
    }

    pub fn bitcode(&self) -> Result<&Bitcode> {
        self.bitcode.as_ref().ok_or_else(|| self.missing(Part::Bitcode))
    }

    pub fn gcc(&self) -> Result<&Gcc> {
        self.gcc.as_ref().ok_or_else(|| self.missing(Part::Gcc))
    }

    /// The drivers to run for host-only C and C++, by their resolved paths.
    pub fn host_compiler(&self) -> Result<HostCompiler> {
        match &self.host_clang {
            Some(clang) => Ok(HostCompiler { c: clang.c_driver(), cxx: clang.path.clone(), is_clang: true }),
            None => self.gcc.as_ref().and_then(Gcc::drivers).ok_or_else(|| self.missing(Part::Gcc)),
        }
    }

    /// The directory of libamdhip64 and, in every known layout, of the other ROCm libraries.
    pub fn lib_dir(&self) -> Result<&Utf8Path> {
        let path = &self.runtime()?.path;
        Ok(path.parent().unwrap_or(path))
    }

    /// The directories that hold ROCm's CMake packages. A package in a later one hides that in an earlier one.
    pub fn package_dirs(&self) -> Result<[Utf8PathBuf; 4]> {
        let root = &self.hip()?.root;
        Ok([
            self.clang()?.prefix().join("lib/cmake"),
            root.join("share/cmake"),
            root.join("lib/cmake"),
            self.lib_dir()?.join("cmake"),
        ])
    }

    pub fn is_complete(&self) -> bool {
        self.hip.is_some() && self.runtime.is_some() && self.clang.is_some() && self.bitcode.is_some()
    }

    pub(super) fn reject(&mut self, part: Part, path: impl Into<Utf8PathBuf>, why: impl Into<Rejection>) {
        let Rejection { flaw, why } = why.into();
        let rejected = Rejected { part, path: path.into(), why, flaw };
        if !self.rejected.contains(&rejected) {
            self.rejected.push(rejected);
        }
    }

    pub fn missing(&self, part: Part) -> Error {
        let mut cause = match &self.hip {
            Some(hip) if part != Part::Gcc => {
                format!("found no usable {part} for the ROCm in {} (from {})", hip.root, hip.origin)
            }
            _ => format!("found no usable {part}"),
        };
        for rejected in self.rejected.iter().filter(|rejected| rejected.part == part) {
            cause += &format!("\n  {}: {}", rejected.path, rejected.why);
        }
        Error::new(cause).remedy(match part {
            Part::Hip | Part::Runtime => "install HIP's development package, or set toolchain.rocm or ROCM_PATH; `rocwrap doctor` names the package",
            Part::Clang | Part::Lld => "install ROCm's clang and lld, or set toolchain.llvm; `rocwrap doctor` names the package",
            Part::Bitcode => "install rocm-device-libs and a clang at least as new, or set toolchain.bitcode and toolchain.llvm",
            Part::Gcc => "install g++ with its C++ headers, or set toolchain.host_compiler",
        })
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hip => "HIP headers",
            Self::Runtime => "HIP runtime library",
            Self::Clang => "clang",
            Self::Lld => "lld",
            Self::Bitcode => "device bitcode",
            Self::Gcc => "GCC",
        })
    }
}
