//! The parts of LLVM that a Triton checkout may need.

use std::fmt;

/// A part of LLVM that Triton needs, and that distros package separately or leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Mlir,
    Lld,
    FileCheck,
    CodeGenerator(&'static str),
}

impl Need {
    /// Returns the part's name in `toolchains/packages.toml`. A code generator has none, since no package can
    /// add one to an LLVM.
    pub fn part(self) -> Option<&'static str> {
        match self {
            Self::Mlir => Some("mlir"),
            Self::Lld => Some("lld-dev"),
            Self::FileCheck => Some("filecheck"),
            Self::CodeGenerator(_) => None,
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mlir => f.write_str("MLIR with mlir-tblgen"),
            Self::Lld => f.write_str("LLD's libraries"),
            Self::FileCheck => f.write_str("FileCheck"),
            Self::CodeGenerator(name) => write!(f, "the {name} code generator"),
        }
    }
}
