//! An installed LLVM, as its CMake package describes it.

use std::{fmt, fs};

use camino::{Utf8Path, Utf8PathBuf};

use super::{checkout::Checkout, need::Need};
use crate::{project::release::Release, source_text::cmake};

pub struct Llvm {
    pub prefix: Utf8PathBuf,
    /// `lib` or `lib64` in the prefix.
    pub lib: Utf8PathBuf,
    pub release: Release,
    code_generators: Vec<String>,
}

impl Llvm {
    pub fn at(prefix: &Utf8Path) -> Option<Self> {
        // The prefix may be /usr or one that rocwrap made. Both hold only links, which are resolved to find
        // the LLVM's own directory.
        let lib = ["lib", "lib64"]
            .iter()
            .find_map(|lib| prefix.join(lib).join("cmake/llvm").canonicalize_utf8().ok())?
            .ancestors()
            .nth(2)?
            .to_owned();
        let package = fs::read_to_string(lib.join("cmake/llvm/LLVMConfig.cmake")).ok()?;
        Some(Self {
            prefix: lib.parent()?.to_owned(),
            release: Release::parse(cmake::value_in(&package, "LLVM_PACKAGE_VERSION")?)?,
            code_generators: cmake::value_in(&package, "LLVM_TARGETS_TO_BUILD")?
                .split(';')
                .map(str::to_owned)
                .collect(),
            lib,
        })
    }

    pub fn package(&self, name: &str) -> Utf8PathBuf {
        self.lib.join("cmake").join(name)
    }

    pub fn program(&self, name: &str) -> Option<Utf8PathBuf> {
        ["bin", "libexec/llvm"].iter().map(|dir| self.prefix.join(dir).join(name)).find(|path| path.is_file())
    }

    /// Whether this LLVM was built from `commit`. LLVM records its commit in a header, and the builds that
    /// Triton downloads also have it in their directory's name.
    pub fn is_built_from(&self, commit: &str) -> bool {
        let header = fs::read_to_string(self.prefix.join("include/llvm/Support/VCSRevision.h"));
        header.is_ok_and(|text| text.contains(commit))
            || self.prefix.file_name().is_some_and(|name| name.contains(&commit[..8]))
    }

    pub fn lacks(&self, checkout: &Checkout) -> Vec<Need> {
        checkout.needs().into_iter().filter(|&need| !self.has(need)).collect()
    }

    fn has(&self, need: Need) -> bool {
        match need {
            Need::Mlir => {
                self.package("mlir/MLIRConfig.cmake").is_file() && self.program("mlir-tblgen").is_some()
            }
            Need::Lld => self.package("lld/LLDConfig.cmake").is_file(),
            Need::FileCheck => self.program("FileCheck").is_some(),
            Need::CodeGenerator(name) => self.code_generators.iter().any(|built| built == name),
        }
    }
}

impl fmt::Display for Llvm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LLVM {} in {}", self.release, self.prefix)
    }
}
