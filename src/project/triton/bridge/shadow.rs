//! Builds the shadow tree, which CMake compiles in place of the checkout so that the checkout stays
//! unchanged. It holds links to the checkout's files, and copies of those that a bridge edits.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::sources::Sources;
use crate::{
    error::{Error, Result},
    generate::{
        Tree,
        cmake_syntax::{assignments, cmake_string, switch},
    },
    target::join,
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

/// Adds the script by which `cmake/triton/hook.cmake` notices that the checkout has changed in a way that makes
/// the shadow tree out of date.
pub fn add_checksums<'a>(
    tree: &mut Tree,
    Sources(sources): &Sources,
    silent_tokens: impl Iterator<Item = &'a str>,
) {
    let mut script = assignments([("silent_tokens", &join(silent_tokens, ";"))]);
    script.extend(sources.iter().map(|(path, source)| {
        let (path, is_edited) = (cmake_string(path.as_str()), switch(source.edited.is_some()));
        format!("_rocwrap_watch_source({path} {} {is_edited})\n", source.checksum)
    }));
    tree.file("triton/checksums.cmake", script);
}
