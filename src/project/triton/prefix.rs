//! Gives a distro's LLVM the shape of the one that Triton downloads.

use std::{ffi::OsStr, fs, path::Path};

use camino::{Utf8Path, Utf8PathBuf};

use super::llvm::Llvm;
use crate::{
    error::{Error, Result},
    generate::{Tree, cmake_syntax::cmake_string},
    sys::glob,
};

const PREFIX: &str = "triton/llvm";
const MENDED_MLIR: &str = "triton/mlir";

pub fn is_generated(path: &OsStr) -> bool {
    Path::new(path).ends_with(PREFIX)
}

/// Adds the prefix and returns its path. It holds only links, so the built Triton depends on the real LLVM
/// and not on the generated root.
pub fn add(tree: &mut Tree, llvm: &Llvm, clang: Option<&Utf8Path>) -> Utf8PathBuf {
    tree.link(format!("{PREFIX}/include"), llvm.prefix.join("include"));
    tree.link(format!("{PREFIX}/lib"), &llvm.lib);
    for (name, program) in [("FileCheck", llvm.program("FileCheck").as_deref()), ("clang++", clang)] {
        if let Some(program) = program {
            tree.link(format!("{PREFIX}/bin/{name}"), program);
        }
    }
    tree.dir().join(PREFIX)
}

/// Returns the directory for `MLIR_DIR`. Debian's MLIR 21 package names a libMLIR in its own prefix, but
/// installs it beside libLLVM, and CMake then refuses the whole package. Such a package is replaced by a
/// corrected copy.
pub fn mlir_package(tree: &mut Tree, llvm: &Llvm) -> Result<Utf8PathBuf> {
    let package = llvm.package("mlir");
    let mut mended = Vec::new();
    let mut any_moved = false;
    for file in glob::expand(&package, "MLIRTargets*.cmake") {
        let text = fs::read_to_string(&file).map_err(|error| Error::io("read", &file, error))?;
        let (text, moved) = with_real_paths(&text, llvm);
        any_moved |= moved;
        mended.push((format!("{MENDED_MLIR}/{}", file.file_name().unwrap_or_default()), text));
    }
    if !any_moved {
        return Ok(package);
    }
    for (name, text) in mended {
        tree.file(name, text);
    }
    // The corrected targets are defined first. The real MLIRConfig.cmake then skips its own list of targets.
    tree.file(
        format!("{MENDED_MLIR}/MLIRConfig.cmake"),
        format!(
            "find_package(LLVM REQUIRED CONFIG PATHS {} NO_DEFAULT_PATH)\n\
             include(\"${{CMAKE_CURRENT_LIST_DIR}}/MLIRTargets.cmake\")\n\
             include({})\n",
            cmake_string(llvm.package("llvm").as_str()),
            cmake_string(package.join("MLIRConfig.cmake").as_str()),
        ),
    );
    Ok(tree.dir().join(MENDED_MLIR))
}

/// Makes each path that starts with `${_IMPORT_PREFIX}` absolute. The flag says whether any of the files was
/// missing from its stated place and found beside libLLVM.
fn with_real_paths(text: &str, llvm: &Llvm) -> (String, bool) {
    let shared_library = llvm.lib.join("libLLVM.so").canonicalize_utf8().ok();
    let mut pieces = text.split("${_IMPORT_PREFIX}/");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    let mut any_moved = false;
    for piece in pieces {
        let (relative, rest) = piece.split_at(piece.find(['"', ';']).unwrap_or(piece.len()));
        let stated = llvm.prefix.join(relative);
        let moved = (shared_library.as_ref().zip(stated.file_name()))
            .map(|(library, name)| library.with_file_name(name))
            .filter(|moved| !stated.exists() && moved.exists());
        any_moved |= moved.is_some();
        let quoted = cmake_string(moved.unwrap_or(stated).as_str());
        result += &quoted[1..quoted.len() - 1];
        result += rest;
    }
    (result, any_moved)
}
