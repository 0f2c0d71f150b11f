//! What a result may show of the place in which it was made.

use std::{collections::HashSet, path::Path};

use bstr::ByteSlice;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    anchors::{Location, below},
    relocation::Relocation,
};
use crate::{
    cache::{mismatch::Mismatch, stored_path::StoredPath},
    source_text::words::is_word,
};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ties {
    /// The anchors that must not move.
    held: Vec<StoredPath>,
    /// Each pair is an outer anchor and an inner one, into which a name in an `#include` may lead from the outer.
    nested: Vec<(StoredPath, StoredPath)>,
    pub in_macros: ShownPaths,
    pub in_debug_information: ShownPaths,
}

/// Paths that the result has as the prefix maps give them. They may move if the maps move with them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ShownPaths {
    pub paths: Vec<StoredPath>,
    pub has_working_dir: bool,
    /// The old and the new prefix of each map, in the order of the arguments.
    pub maps: Vec<(StoredPath, StoredPath)>,
}

impl Ties {
    /// Marks the anchors for which `is_held` is true as anchors that must not move.
    pub fn hold(&mut self, location: &Location, is_held: impl Fn(&[u8]) -> bool) {
        self.held.extend(location.anchors.iter().sorted().dedup().filter(|it| is_held(it.bytes())).cloned());
    }

    /// Marks the anchors that a source has in its text, as in an `#include` with an absolute path.
    pub fn hold_those_written_in(&mut self, location: &Location, texts: &[&[u8]]) {
        self.hold(location, |anchor| {
            let finder = bstr::Finder::new(anchor);
            texts.iter().any(|text| {
                let is_apart = |byte: Option<&u8>| byte.is_none_or(|byte| !is_word(*byte));
                let mut starts = std::iter::successors(finder.find(text), |at| {
                    finder.find(&text[at + 1..]).map(|gap| at + 1 + gap)
                });
                starts.any(|at| is_apart(text[..at].last()) && is_apart(text.get(at + anchor.len())))
            })
        });
    }

    /// Records the nested anchors. A path moves with its closest anchor, which is wrong if it was found by one of these
    /// `names` leading into that anchor from an outer one.
    pub fn add_searches_for<'n>(
        &mut self,
        location: &Location,
        names: impl Iterator<Item = &'n Path> + Clone,
    ) {
        let passed: HashSet<_> = names.clone().filter_map(Path::parent).flatten().collect();
        let anchors = || location.anchors.iter().sorted().dedup();
        for inner in anchors().filter(|anchor| anchor.file_name().is_some_and(|name| passed.contains(name))) {
            let outer = anchors().filter(|outer| *outer != inner && below(outer, inner.bytes()).is_some());
            self.nested.extend(outer.map(|outer| (outer.clone(), inner.clone())));
        }
        let may_lead_anywhere =
            |name: &Path| name.is_absolute() && name.as_os_str().as_encoded_bytes().contains_str("/.");
        if names.into_iter().any(may_lead_anywhere) {
            self.hold(location, |_| true);
        }
    }

    /// The ties of the same result in the new location, if it holds there.
    pub fn relocated(&self, relocation: &Relocation) -> Result<Self, Mismatch> {
        if let Some(moved) = self.held.iter().find(|anchor| relocation.path(anchor) != **anchor) {
            return Err(Mismatch::HoldsPath(moved.to_path_buf()));
        }
        let nested = self.nested.iter().map(|(outer, inner)| {
            let (new_outer, new_inner) = (relocation.path(outer), relocation.path(inner));
            match below(outer, inner.bytes()) == below(&new_outer, new_inner.bytes()) {
                true => Ok((new_outer, new_inner)),
                false => Err(Mismatch::Layout(new_inner.to_path_buf())),
            }
        });
        Ok(Self {
            held: self.held.clone(),
            nested: nested.collect::<Result<_, _>>()?,
            in_macros: self.in_macros.relocated(relocation)?,
            in_debug_information: self.in_debug_information.relocated(relocation)?,
        })
    }
}

impl ShownPaths {
    fn relocated(&self, relocation: &Relocation) -> Result<Self, Mismatch> {
        let moved = Self {
            paths: self.paths.iter().map(|path| relocation.path(path)).collect(),
            has_working_dir: self.has_working_dir,
            maps: self.maps.iter().map(|(old, new)| (relocation.path(old), new.clone())).collect(),
        };
        let [old_dir, new_dir] = &relocation.working_dirs;
        let mut pairs =
            self.paths.iter().zip(&moved.paths).chain(self.has_working_dir.then_some((old_dir, new_dir)));
        match pairs.find(|(old, new)| {
            self.names_of(old).iter().zip(moved.names_of(new)).any(|(old, new)| differ(*old, new))
        }) {
            Some((old, _)) => Err(Mismatch::HoldsPath(old.to_path_buf())),
            None => Ok(moved),
        }
    }

    /// The two names that the maps may give a path, each as a new prefix and the rest. Of several maps that match,
    /// clang takes the last or the longest, depending on its release and the kind of map.
    fn names_of<'a>(&'a self, path: &'a StoredPath) -> [[&'a [u8]; 2]; 2] {
        let mapped = || {
            self.maps
                .iter()
                .filter_map(|(old, new)| Some([new.bytes(), path.bytes().strip_prefix(old.bytes())?]))
        };
        [mapped().next_back(), mapped().min_by_key(|[_, rest]| rest.len())]
            .map(|name| name.unwrap_or([b"", path.bytes()]))
    }
}

fn differ(one: [&[u8]; 2], other: [&[u8]; 2]) -> bool {
    one != other && one.concat() != other.concat()
}
