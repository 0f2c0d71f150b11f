//! Proof that files are still absent, such as a header that would shadow one that was used.
//!
//! Asking after every name in every directory would take thousands of system calls. A directory whose
//! stamp is the same has gained no entry, so it takes one for each directory.

use std::{
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet, HashSet},
    ffi::{OsStr, OsString},
    fs::{self, FileType},
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{Observer, Shortcuts, stamp::Stamp};
use crate::cache::{
    key::{Digest, Key},
    stored_path::StoredPath,
};

/// Up to this many names are asked after one by one. A name with `..` can lead to a directory such as /tmp,
/// which is large and never stays the same.
const FEW: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Survey {
    /// The entries that matter, sorted, and in lower case since a file system may ignore case. `None` is all.
    /// They are joined as one path, which a hit seldom has to take apart.
    names: Option<StoredPath>,
    dirs: Vec<Dir>,
    /// Links that lead nowhere. Their targets can appear with no change to the directory.
    dangling: Vec<StoredPath>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Dir {
    path: StoredPath,
    /// The only entries that matter here, if they are few, joined as one path.
    few: Option<StoredPath>,
    stamp: Option<Stamp>,
    /// `None` if there is no such directory.
    #[serde(with = "serde_bytes")]
    entries: Option<Digest>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    File,
    Dir,
    Dangling,
}

impl Kind {
    fn of(path: &Path, own: FileType) -> Self {
        let target = if own.is_symlink() { fs::metadata(path).map(|to| to.file_type()) } else { Ok(own) };
        target.map_or(Self::Dangling, |kind| if kind.is_dir() { Self::Dir } else { Self::File })
    }
}

impl Survey {
    /// Watches for any of `names`, which may have several components, under any of `roots`.
    pub fn of_names(
        roots: BTreeSet<PathBuf>,
        names: &BTreeSet<&Path>,
        shortcuts: &mut Shortcuts,
        observer: &Observer,
    ) -> Option<Self> {
        // Each directory within a name, and what follows it there. A parent sorts before what is in it.
        let mut subdirs = BTreeMap::<&Path, BTreeSet<&OsStr>>::new();
        for step in names.iter().flat_map(|name| name.ancestors()) {
            if let Some(parent) = step.parent() {
                subdirs.entry(parent).or_default().extend(step.file_name());
            }
        }
        let mut dirs = BTreeMap::<PathBuf, BTreeSet<&OsStr>>::new();
        for root in roots {
            let mut present = HashSet::new();
            for (subdir, entries) in &subdirs {
                if subdir.parent().is_none_or(|parent| present.contains(parent)) {
                    let path = shortcuts.shorten(&root.join(subdir));
                    if subdir.as_os_str().is_empty() || dirs.contains_key(&path) || path.is_dir() {
                        present.insert(*subdir);
                        dirs.entry(path).or_default().extend(entries.iter().take(FEW + 1));
                    }
                }
            }
        }
        let all: BTreeSet<_> = subdirs.values().flatten().map(|name| name.to_ascii_lowercase()).collect();
        let dirs = dirs.into_iter().map(|(path, names)| (path, (names.len() <= FEW).then(|| join(names))));
        Self::take(Some(join(all)), dirs, observer)
    }

    /// Watches for any entry coming or going.
    pub fn of_all(dirs: BTreeSet<PathBuf>, observer: &Observer) -> Option<Self> {
        Self::take(None, dirs.into_iter().map(|path| (path, None)), observer)
    }

    /// `None` if a directory cannot be listed, or has gained a file that matters since the start.
    fn take(
        names: Option<StoredPath>,
        dirs: impl Iterator<Item = (PathBuf, Option<StoredPath>)>,
        observer: &Observer,
    ) -> Option<Self> {
        let mut survey = Self { names: names.clone(), dirs: Vec::new(), dangling: Vec::new() };
        let names = split(&names);
        for (path, few) in dirs {
            let stamp = Stamp::of(&path).and_then(|stamp| observer.trusted(stamp));
            let entries = entries(&path, &few, &names).ok()?;
            let may_have_grown = stamp.is_none() || stamp != Stamp::of(&path);
            for (name, kind) in entries.iter().flatten() {
                if *kind == Kind::Dangling {
                    survey.dangling.push(StoredPath::new(path.join(name)));
                } else if may_have_grown && *kind == Kind::File {
                    observer.trusted(Stamp::of_entry(&path.join(name))?)?;
                }
            }
            survey.dirs.push(Dir {
                path: StoredPath::new(path),
                few,
                stamp,
                entries: entries.as_deref().map(digest),
            });
        }
        let present = survey.dirs.iter().filter(|dir| dir.entries.is_some());
        observer.routes_are_unchanged(present.map(|dir| dir.path.as_ref())).then_some(survey)
    }

    pub fn holds(&mut self, observer: &Observer) -> bool {
        let names = LazyCell::new(|| split(&self.names));
        let dir_holds = |dir: &mut Dir| {
            let stamp = Stamp::of(&dir.path);
            if stamp.is_some() && stamp == dir.stamp || stamp.is_none() && dir.entries.is_none() {
                return true;
            }
            dir.stamp = stamp.and_then(|stamp| observer.trusted(stamp));
            let holds = entries(&dir.path, &dir.few, &names)
                .is_ok_and(|now| now.as_deref().map(digest) == dir.entries);
            if !holds {
                debug!("cache: a file has come or gone in {}", dir.path.display());
            }
            holds
        };
        self.dirs.iter_mut().all(dir_holds) && self.dangling.iter().all(|link| !link.exists())
    }

    pub fn forget_stamps(&mut self) {
        self.dirs.iter_mut().for_each(|dir| dir.stamp = None);
    }
}

fn join(names: BTreeSet<impl AsRef<Path>>) -> StoredPath {
    StoredPath::new(names.into_iter().collect::<PathBuf>())
}

fn split(names: &Option<StoredPath>) -> Option<Vec<&OsStr>> {
    names.as_ref().map(|names| names.iter().collect())
}

/// What cannot be reached at all hides its headers from the compiler too.
fn is_reachable(dir: &Path) -> bool {
    dir.join(".").is_dir()
}

fn entries(
    dir: &Path,
    few: &Option<StoredPath>,
    names: &Option<Vec<&OsStr>>,
) -> io::Result<Option<Vec<(OsString, Kind)>>> {
    match few {
        Some(few) => Ok(ask_after(dir, few)),
        None => list(dir, names),
    }
}

fn ask_after(dir: &Path, names: &Path) -> Option<Vec<(OsString, Kind)>> {
    let entry = |name: &OsStr| {
        let path = dir.join(name);
        Some((name.to_owned(), Kind::of(&path, path.symlink_metadata().ok()?.file_type())))
    };
    is_reachable(dir).then(|| names.iter().filter_map(entry).collect())
}

fn list(dir: &Path, names: &Option<Vec<&OsStr>>) -> io::Result<Option<Vec<(OsString, Kind)>>> {
    let listing = match fs::read_dir(dir) {
        Ok(listing) => listing,
        Err(_) if !is_reachable(dir) => return Ok(None),
        Err(error) => return Err(error),
    };
    let mut entries = Vec::new();
    for entry in listing {
        let entry = entry?;
        let name = entry.file_name();
        if names.as_ref().is_none_or(|names| names.binary_search(&&*name.to_ascii_lowercase()).is_ok()) {
            entries.push((name, Kind::of(&entry.path(), entry.file_type()?)));
        }
    }
    entries.sort();
    Ok(Some(entries))
}

fn digest(entries: &[(OsString, Kind)]) -> Digest {
    entries.iter().fold(Key::new("entries"), |key, (name, kind)| key.word(name).bytes([*kind as u8])).finish()
}
