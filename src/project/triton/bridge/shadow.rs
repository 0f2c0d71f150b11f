//! Builds the shadow tree, which CMake compiles in place of the checkout so that the checkout stays
//! unchanged. It holds links to the checkout's files, and copies of those that a bridge edits.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use walkdir::{DirEntry, WalkDir};

use super::Sources;
use crate::{
    error::{Error, Result},
    generate::Tree,
    toolchain::file_list,
};

pub const SHADOW: &str = "triton/source";

/// Adds the shadow tree, and returns its absolute path.
pub fn add(tree: &mut Tree, checkout: &Utf8Path, Sources(sources): &Sources) -> Result<Utf8PathBuf> {
    // Each directory that holds sources becomes a real directory of links. If it were one link,
    // `#include "../x.h"` would leave the shadow tree and reach the checkout's unedited header.
    let mirrored: BTreeSet<_> = sources.keys().flat_map(|source| source.ancestors().skip(1)).collect();
    for dir in &mirrored {
        let real = checkout.join(dir);
        let failed = |error| Error::io("read", &real, error);
        for entry in real.read_dir_utf8().map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let path = dir.join(entry.file_name());
            let in_shadow = Utf8Path::new(SHADOW).join(&path);
            match sources.get(&path).and_then(|source| source.edited.as_deref()) {
                Some(edited) => tree.file(in_shadow, edited),
                // A subdirectory with sources is filled by the outer loop. One that holds the generated root is
                // left out, because a link to it would make a loop.
                None if mirrored.contains(path.as_path()) || tree.dir().starts_with(entry.path()) => {}
                None => tree.link(in_shadow, entry.path()),
            }
        }
    }
    Ok(tree.dir().join(SHADOW))
}

/// The checkout's C++, TableGen and CMake files, as relative paths.
pub fn source_paths(checkout: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    let relative =
        |entry: &DirEntry| Some(Utf8Path::from_path(entry.path())?.strip_prefix(checkout).ok()?.to_owned());
    let is_wanted = |entry: &DirEntry| match relative(entry) {
        Some(path) if entry.path().is_dir() => entry.depth() == 0 || holds_sources(&path, checkout),
        Some(path) => {
            path.ends_with("CMakeLists.txt")
                || matches!(path.extension(), Some("cpp" | "cc" | "h" | "hpp" | "td"))
        }
        None => false,
    };
    let mut sources = Vec::new();
    for entry in WalkDir::new(checkout).into_iter().filter_entry(is_wanted) {
        let entry = entry.map_err(|error| Error::io("read", checkout, error.into()))?;
        sources.extend(relative(&entry).filter(|_| entry.path().is_file()));
    }
    Ok(sources)
}

fn holds_sources(dir: &Utf8Path, checkout: &Utf8Path) -> bool {
    let top = dir.iter().next().unwrap_or_default();
    // The build writes files for the wheel into the Python packages, and pip collects them from the checkout.
    // So these directories must stay single links in the shadow tree.
    let is_package = dir == "python/triton" || top == "third_party" && dir.ends_with("backend");
    let is_output = ["CMakeCache.txt", "pyvenv.cfg", file_list::FILE_NAME]
        .iter()
        .any(|sign| checkout.join(dir).join(sign).exists());
    ["bin", "examples", "include", "lib", "python", "test", "third_party", "unittest"].contains(&top)
        && !is_package
        && !is_output
}
