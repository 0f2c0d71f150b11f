//! Makes the default targets of a CMake build follow the config, in a root that has no pinned settings.

use camino::Utf8Path;

use super::{Tree, cmake_string, fill, tree::Entry};

const FUNCTIONS: &str = "share/rocwrap/follow-config.cmake";

/// `first` is the list that the root's enumerator gives CMake.
pub fn in_hip_language(tree: &mut Tree, first: &str) {
    let call = format!("_rocwrap_follow_with_hip_language({})", cmake_string(first));
    call_before(tree, "lib/cmake/hip-lang/hip-lang-config.cmake", &call);
}

pub fn in_hip_package(tree: &mut Tree) {
    call_before(tree, "lib/cmake/hip/hip-config.cmake", "_rocwrap_follow_with_hip_package()");
}

fn call_before(tree: &mut Tree, package: &str, call: &str) {
    let [rocwrap, functions] =
        [Tree::binary(), FUNCTIONS.into()].map(|path| cmake_string(tree.dir().join(path).as_str()));
    tree.file(FUNCTIONS, fill(include_str!("../../cmake/follow-config.cmake"), &[("ROCWRAP", &rocwrap)]));
    if let Some(Entry::File { content, .. }) = tree.entries.get_mut(Utf8Path::new(package)) {
        let start = format!(
            "if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.21)\n  include({functions})\n  {call}\nendif()\n"
        );
        content.splice(..0, start.bytes());
    }
}
