//! Adds the CMake functions that ask rocwrap for the targets each time that CMake configures. A root without
//! pinned settings needs them, so that a build's default targets follow edits to the config.

use super::{Tree, cmake_syntax::cmake_string, fill, root};

const FUNCTIONS: &str = "share/rocwrap/follow-config.cmake";

pub fn add_functions(tree: &mut Tree) {
    let rocwrap = cmake_string(tree.dir().join(Tree::binary()).as_str());
    tree.file(FUNCTIONS, fill(include_str!("../../cmake/follow-config.cmake"), &[("ROCWRAP", &rocwrap)]));
}

/// Makes `enable_language(HIP)` update `CMAKE_HIP_ARCHITECTURES` from the config, unless the user or the
/// project has set it. `first` is the default that CMake gets when it first examines the compiler.
pub fn in_hip_language(tree: &mut Tree, first: &str) {
    add_functions(tree);
    let call = format!("  _rocwrap_follow_with_hip_language({})\n", cmake_string(first));
    root::include_first(tree, root::HIP_LANGUAGE_PACKAGE, FUNCTIONS, &call);
}
