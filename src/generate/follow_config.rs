//! Makes the default targets of a CMake build follow the config, in a root that has no pinned settings.

use super::{Tree, cmake_string, fill, root};

const FUNCTIONS: &str = "share/rocwrap/follow-config.cmake";

pub fn add_functions(tree: &mut Tree) {
    let rocwrap = cmake_string(tree.dir().join(Tree::binary()).as_str());
    tree.file(FUNCTIONS, fill(include_str!("../../cmake/follow-config.cmake"), &[("ROCWRAP", &rocwrap)]));
}

/// `first` is the list that the root's enumerator gives CMake.
pub fn in_hip_language(tree: &mut Tree, first: &str) {
    add_functions(tree);
    let call = format!("  _rocwrap_follow_with_hip_language({})\n", cmake_string(first));
    root::include_first(tree, root::HIP_LANGUAGE_PACKAGE, FUNCTIONS, &call);
}
