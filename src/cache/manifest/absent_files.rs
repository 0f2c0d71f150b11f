//! Watches for files that must stay absent, such as a header that would shadow one that was used.
//!
//! Trying every name in every directory would take thousands of system calls on each hit. A directory whose stat
//! is the same has gained no entry, so it takes one call for each directory.

use std::{
    cell::LazyCell,
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    fs::{self, FileType},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{dot_dot::DotDotRemover, hasher::FileHasher, search_tree::SearchTree};
use crate::{
    cache::{
        key::{Digest, Key},
        location::Relocation,
        mismatch::Mismatch,
        stored_path::StoredPath,
    },
    sys::file_stat::FileStat,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AbsentFiles {
    /// The names of the directory entries that matter. They are sorted, and in lower case since a file system may
    /// ignore case. They are joined as one path, which is quick to load and which a hit seldom has to take apart.
    names: StoredPath,
    /// Whether an entry matters if it merely ends in one of the names. With no names, every entry then matters.
    are_endings: bool,
    dirs: Vec<WatchedDir>,
    /// Links that lead nowhere. Their targets can appear with no change to the directory.
    dangling: Vec<StoredPath>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct WatchedDir {
    path: StoredPath,
    /// If only a few entries matter here, these are their names, joined as one path.
    few: Option<StoredPath>,
    stat: Option<FileStat>,
    /// The digest of the entries that matter and exist. It is `None` if there is no such directory.
    #[serde(with = "serde_bytes")]
    entries: Option<Digest>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EntryType {
    File,
    Dir,
    Dangling,
}

impl EntryType {
    fn of(path: &Path, own: FileType) -> Self {
        let target = if own.is_symlink() { fs::metadata(path).map(|to| to.file_type()) } else { Ok(own) };
        target.map_or(Self::Dangling, |kind| if kind.is_dir() { Self::Dir } else { Self::File })
    }
}

impl AbsentFiles {
    /// Watches for any of `names`, which may have several components, under any of `roots`.
    pub fn named(
        names: &BTreeSet<&Path>,
        roots: BTreeSet<PathBuf>,
        dot_dots: &mut DotDotRemover,
        hasher: &FileHasher,
    ) -> Option<Self> {
        let tree = SearchTree::new(names);
        let dirs = tree.dirs_under(roots, dot_dots).into_iter().map(|(path, few)| (path, few.map(join)));
        Self::watch(join(tree.entries()), false, dirs, hasher)
    }

    /// Watches for an entry with one of these endings to come or go.
    pub fn ending_in(endings: &[&str], dirs: BTreeSet<PathBuf>, hasher: &FileHasher) -> Option<Self> {
        Self::watch(join(endings.iter().collect()), true, dirs.into_iter().map(|path| (path, None)), hasher)
    }

    /// Watches for any entry to come or go.
    pub fn any_in(dirs: BTreeSet<PathBuf>, hasher: &FileHasher) -> Option<Self> {
        Self::ending_in(&[], dirs, hasher)
    }

    /// Returns `None` if a directory cannot be listed, or has gained a file that matters since the compile began.
    fn watch(
        names: StoredPath,
        are_endings: bool,
        dirs: impl Iterator<Item = (PathBuf, Option<StoredPath>)>,
        hasher: &FileHasher,
    ) -> Option<Self> {
        let mut absent = Self { names: names.clone(), are_endings, dirs: Vec::new(), dangling: Vec::new() };
        let matters = filter(&names, are_endings);
        for (path, few) in dirs {
            let stat = FileStat::of(&path).and_then(|stat| hasher.trusted(stat));
            let entries = entries(&path, &few, &matters).ok()?;
            let may_have_grown = stat.is_none() || stat != FileStat::of(&path);
            for (name, kind) in entries.iter().flatten() {
                if *kind == EntryType::Dangling {
                    absent.dangling.push(StoredPath::new(path.join(name)));
                } else if may_have_grown && *kind == EntryType::File {
                    hasher.trusted(FileStat::of_entry(&path.join(name))?)?;
                }
            }
            absent.dirs.push(WatchedDir {
                path: StoredPath::new(path),
                few,
                stat,
                entries: entries.as_deref().map(digest),
            });
        }
        let present = absent.dirs.iter().filter(|dir| dir.entries.is_some());
        hasher.routes_are_unchanged(present.map(|dir| dir.path.as_ref())).then_some(absent)
    }

    pub fn check(&mut self, hasher: &FileHasher) -> Result<(), Mismatch> {
        let matters = LazyCell::new(|| filter(&self.names, self.are_endings));
        for dir in &mut self.dirs {
            let stat = FileStat::of(&dir.path);
            if stat.is_some() && stat == dir.stat || stat.is_none() && dir.entries.is_none() {
                continue;
            }
            dir.stat = stat.and_then(|stat| hasher.trusted(stat));
            let now = entries(&dir.path, &dir.few, &*matters);
            if !now.is_ok_and(|now| now.as_deref().map(digest) == dir.entries) {
                return Err(Mismatch::Search(dir.path.to_path_buf()));
            }
        }
        let revived = self.dangling.iter().find(|link| link.exists());
        revived.map_or(Ok(()), |link| Err(Mismatch::Changed(link.to_path_buf())))
    }

    pub fn relocate(&mut self, relocation: &Relocation) {
        let paths = self.dirs.iter_mut().map(|dir| &mut dir.path).chain(&mut self.dangling);
        paths.for_each(|path| *path = relocation.path(&path));
    }

    pub fn forget_stats(&mut self) {
        self.dirs.iter_mut().for_each(|dir| dir.stat = None);
    }
}

fn join(names: BTreeSet<impl AsRef<Path>>) -> StoredPath {
    StoredPath::new(names.into_iter().collect::<PathBuf>())
}

/// Tells whether an entry of a directory matters.
fn filter(names: &Path, are_endings: bool) -> impl Fn(&OsStr) -> bool {
    let names: Vec<_> = names.iter().collect();
    move |entry| {
        let entry = entry.to_ascii_lowercase();
        if are_endings {
            names.is_empty() || names.iter().any(|ending| entry.as_bytes().ends_with(ending.as_bytes()))
        } else {
            names.binary_search(&&*entry).is_ok()
        }
    }
}

/// A directory that cannot be entered hides its headers from the compiler too, so it counts as absent.
fn is_reachable(dir: &Path) -> bool {
    dir.join(".").is_dir()
}

fn entries(
    dir: &Path,
    few: &Option<StoredPath>,
    matters: &impl Fn(&OsStr) -> bool,
) -> io::Result<Option<Vec<(OsString, EntryType)>>> {
    match few {
        Some(few) => Ok(try_each(dir, few)),
        None => list(dir, matters),
    }
}

fn try_each(dir: &Path, names: &Path) -> Option<Vec<(OsString, EntryType)>> {
    let entry = |name: &OsStr| {
        let path = dir.join(name);
        Some((name.to_owned(), EntryType::of(&path, path.symlink_metadata().ok()?.file_type())))
    };
    is_reachable(dir).then(|| names.iter().filter_map(entry).collect())
}

fn list(dir: &Path, matters: &impl Fn(&OsStr) -> bool) -> io::Result<Option<Vec<(OsString, EntryType)>>> {
    let listing = match fs::read_dir(dir) {
        Ok(listing) => listing,
        Err(_) if !is_reachable(dir) => return Ok(None),
        Err(error) => return Err(error),
    };
    let mut entries = Vec::new();
    for entry in listing {
        let entry = entry?;
        let name = entry.file_name();
        if matters(&name) {
            entries.push((name, EntryType::of(&entry.path(), entry.file_type()?)));
        }
    }
    entries.sort();
    Ok(Some(entries))
}

fn digest(entries: &[(OsString, EntryType)]) -> Digest {
    entries.iter().fold(Key::new("entries"), |key, (name, kind)| key.word(name).bytes([*kind as u8])).finish()
}
