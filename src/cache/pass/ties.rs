//! What ties the result of a pass to its location.

use std::{ffi::OsString, os::unix::ffi::OsStrExt};

use bstr::ByteSlice;

use super::clang::{DEBUG_OPTION, Pass};
use crate::{
    cache::{
        location::{Provenance, ShownPaths, Ties},
        stored_path::StoredPath,
    },
    cmdline::paths::split_map,
    jobs::options::Role,
    objfile::{bitcode, outline::Outline},
};

/// `ties` has what the sources tie the result to. This adds the ties that come from the options and from the output.
pub fn provenance(pass: &Pass, includes: &[OsString], output: Vec<u8>, mut ties: Ties) -> Provenance {
    let location = &pass.keys.location;
    let maps = |role| {
        let sides = pass.options.values(role).filter_map(split_map);
        sides.map(|(old, new)| (StoredPath::new(old), StoredPath::new(new))).collect()
    };
    ties.in_macros.maps = maps(Role::MacroMap);
    if pass.keys.depends_on_every_path {
        ties.hold(location, |_| true);
        ties.in_debug_information.has_working_dir = true;
    } else if pass.job.has(DEBUG_OPTION) {
        // A compilation directory other than the working directory is in the key already.
        let stated = pass
            .options
            .values(Role::DebugDir)
            .next_back()
            .filter(|dir| *dir != location.working_dir.as_os_str());
        let paths = includes.iter().map(OsString::as_os_str).chain(stated).map(StoredPath::new).collect();
        ties.in_debug_information =
            ShownPaths { paths, has_working_dir: stated.is_none(), maps: maps(Role::DebugMap) };
    }
    let source = pass.options.source.as_os_str().as_bytes();
    if pass.shows_source_path() {
        ties.hold(location, |anchor| source.starts_with(anchor));
    }
    // A header of the system may have put a path into a string, as `source_location::current` does in a default.
    let strings = strings_of(output, source);
    ties.hold(location, |anchor| strings.as_ref().is_none_or(|strings| strings.contains_str(anchor)));
    Provenance::new(location.clone(), ties)
}

/// Returns bytes that contain every string of an output. Bitcode packs its strings, so they are unpacked. It always has
/// the source's path, which has a tie of its own and is left out here.
fn strings_of(output: Vec<u8>, source: &[u8]) -> Option<Vec<u8>> {
    if !output.starts_with(bitcode::MAGIC) {
        return Some(output);
    }
    Some([Outline::read(&output)?.strings?.join(&0), output.replace(source, "\0")].concat())
}
