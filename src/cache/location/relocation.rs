//! Translates the paths of one location into those of another.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use bstr::ByteSlice;
use itertools::Itertools;

use super::anchors::{Location, below, closest};
use crate::{
    cache::{mismatch::Mismatch, stored_path::StoredPath},
    jobs::{colour, diagnostics::INCLUDED_FROM},
};

pub struct Relocation {
    old: Vec<StoredPath>,
    new: Vec<StoredPath>,
    /// The old working directory and the new one.
    pub working_dirs: [StoredPath; 2],
}

impl Relocation {
    /// The two locations have to come from commands with one portable key. The `fixed` directories stay where they are.
    pub fn new(from: &Location, to: &Location, fixed: &[StoredPath]) -> Result<Self, Mismatch> {
        if from.anchors.len() != to.anchors.len() {
            return Err(Mismatch::Layout(to.working_dir.to_path_buf()));
        }
        // A hit translates thousands of paths, so the list is kept short: an anchor that stays is needed only if it
        // lies within one that moves.
        let pairs = || from.anchors.iter().zip(&to.anchors);
        let is_within_moved =
            |dir: &StoredPath| pairs().any(|(old, new)| old != new && below(old, dir.bytes()).is_some());
        let all = pairs().chain(fixed.iter().zip(fixed)).filter(|(old, _)| is_within_moved(old));
        let (old, new) = all.sorted().dedup().map(|(old, new)| (old.clone(), new.clone())).unzip();
        let relocation = Self { old, new, working_dirs: [from, to].map(|it| it.working_dir.clone()) };
        // If one directory has become two, a path in it could belong to either.
        let split = relocation.pairs().find(|(old, new)| relocation.path(old) != **new);
        split.map_or(Ok(()), |(_, new)| Err(Mismatch::Layout(new.to_path_buf())))?;
        Ok(relocation)
    }

    fn pairs(&self) -> impl Iterator<Item = (&StoredPath, &StoredPath)> {
        self.old.iter().zip(&self.new)
    }

    pub fn path(&self, path: impl AsRef<Path>) -> StoredPath {
        let path = path.as_ref().as_os_str().as_bytes();
        let moved = closest(&self.old, path).map(|(index, rest)| [self.new[index].bytes(), rest].concat());
        StoredPath::new(OsStr::from_bytes(moved.as_deref().unwrap_or(path)))
    }

    /// Translates the paths in diagnostics. Fails if an old directory is named anywhere but in a source position, since
    /// it may then be the user's own text.
    pub fn diagnostics(&self, text: &[u8]) -> Result<Vec<u8>, Mismatch> {
        let moved: Vec<_> =
            self.pairs().filter(|(old, new)| old != new).map(|(old, _)| old.bytes()).collect();
        let mut translated = Vec::with_capacity(text.len());
        for line in text.lines_with_terminator() {
            let mut copied = 0;
            for at in line.find_iter("/").filter(|at| moved.iter().any(|old| line[*at..].starts_with(old))) {
                if at < copied {
                    continue;
                }
                // The name of a lambda, or of a type without one, ends in "at FILE:LINE:COLUMN".
                let before = colour::strip(&line[..at]);
                let is_position = before.is_empty() || before == INCLUDED_FROM || before.ends_with(b" at ");
                let end =
                    at + line[at..].find_byte(b':').filter(|_| is_position).ok_or(Mismatch::Diagnostics)?;
                translated.extend_from_slice(&line[copied..at]);
                translated.extend_from_slice(self.path(OsStr::from_bytes(&line[at..end])).bytes());
                copied = end;
            }
            translated.extend_from_slice(&line[copied..]);
        }
        Ok(translated)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(old: &[&str], new: &[&str]) -> Result<Relocation, Mismatch> {
        let [old, new] = [old, new].map(|anchors| Location {
            anchors: anchors.iter().map(StoredPath::new).collect(),
            working_dir: StoredPath::new("/"),
        });
        Relocation::new(&old, &new, &[StoredPath::new("/old/rocm")])
    }

    #[test]
    fn a_path_follows_its_closest_anchor() {
        let relocation = between(&["/old", "/old/build"], &["/new", "/elsewhere"]).unwrap();
        let paths = ["/old/a.h", "/old/build/b.h", "/older/c.h", "/old/rocm/d.h", "e.h"];
        let expected = ["/new/a.h", "/elsewhere/b.h", "/older/c.h", "/old/rocm/d.h", "e.h"];
        assert_eq!(paths.map(|path| relocation.path(path)), expected.map(StoredPath::new));
        assert!(between(&["/old", "/old"], &["/new", "/other"]).is_err());
        assert!(between(&["/old/rocm"], &["/new"]).is_err());
    }

    #[test]
    fn only_positions_are_translated() {
        let relocation = between(&["/old"], &["/new"]).unwrap();
        let text = "In file included from /old/k.hip:1:\n\x1b[1m/old/old/a.h:2:3: note: (lambda at /old/k.hip:4:5)\n";
        let expected = text.replace("/old/", "/new/").replace("/new/new", "/new/old");
        assert_eq!(relocation.diagnostics(text.as_bytes()).unwrap(), expected.as_bytes());
        assert_eq!(
            relocation.diagnostics(b"k.hip:1:1: warning: see /old/notes: why\n"),
            Err(Mismatch::Diagnostics)
        );
    }
}
