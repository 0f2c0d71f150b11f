//! Proof that files are still absent, such as a header that would shadow one that was used.
//!
//! Asking after every name in every directory would take thousands of system calls. A directory whose
//! stamp is the same has gained no entry, so it takes one for each directory.

use std::{
    cell::LazyCell,
    collections::{BTreeSet, HashSet},
    ffi::{OsStr, OsString},
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{Observer, Shortcuts, stamp::Stamp};
use crate::cache::{
    key::{Digest, Key},
    stored_path::StoredPath,
};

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

impl Survey {
    /// Watches for any of `names`, which may have several components, under any of `roots`.
    pub fn of_names(
        roots: BTreeSet<PathBuf>,
        names: &BTreeSet<&Path>,
        shortcuts: &mut Shortcuts,
        observer: &Observer,
    ) -> Option<Self> {
        let components: BTreeSet<_> =
            names.iter().flat_map(|name| name.iter()).map(|part| part.to_ascii_lowercase()).collect();
        // Sorted, so a parent comes before what is in it.
        let subdirs: BTreeSet<_> = names.iter().flat_map(|name| name.ancestors().skip(1)).collect();
        let components = Vec::from_iter(components);
        let mut dirs = roots.clone();
        for root in roots {
            let mut present = HashSet::from([Path::new("")]);
            for subdir in subdirs.iter().filter(|subdir| !subdir.as_os_str().is_empty()) {
                if subdir.parent().is_none_or(|parent| present.contains(parent)) {
                    let path = shortcuts.shorten(&root.join(subdir));
                    if dirs.contains(&path) || path.is_dir() {
                        present.insert(subdir);
                        dirs.insert(path);
                    }
                }
            }
        }
        Self::take(Some(StoredPath::new(components.join(OsStr::new("/")))), dirs, observer)
    }

    /// Watches for any entry coming or going.
    pub fn of_all(dirs: BTreeSet<PathBuf>, observer: &Observer) -> Option<Self> {
        Self::take(None, dirs, observer)
    }

    /// `None` if a directory cannot be listed, or has gained a file that matters since the start.
    fn take(names: Option<StoredPath>, paths: BTreeSet<PathBuf>, observer: &Observer) -> Option<Self> {
        let mut survey = Self { names: names.clone(), dirs: Vec::new(), dangling: Vec::new() };
        let names = split(&names);
        for path in paths {
            let stamp = Stamp::of(&path).and_then(|stamp| observer.trusted(stamp));
            let entries = list(&path, &names).ok()?;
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
            let holds = list(&dir.path, &names).is_ok_and(|now| now.as_deref().map(digest) == dir.entries);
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

fn split(names: &Option<StoredPath>) -> Option<Vec<&OsStr>> {
    names.as_ref().map(|names| names.iter().collect())
}

fn list(dir: &Path, names: &Option<Vec<&OsStr>>) -> io::Result<Option<Vec<(OsString, Kind)>>> {
    let listing = match fs::read_dir(dir) {
        Ok(listing) => listing,
        // What cannot be reached at all hides its headers from the compiler too.
        Err(_) if !dir.join(".").is_dir() => return Ok(None),
        Err(error) => return Err(error),
    };
    let mut entries = Vec::new();
    for entry in listing {
        let entry = entry?;
        let name = entry.file_name();
        if names.as_ref().is_none_or(|names| names.binary_search(&&*name.to_ascii_lowercase()).is_ok()) {
            let own = entry.file_type()?;
            let target =
                if own.is_symlink() { fs::metadata(entry.path()).map(|to| to.file_type()) } else { Ok(own) };
            entries.push((
                name,
                target.map_or(Kind::Dangling, |kind| if kind.is_dir() { Kind::Dir } else { Kind::File }),
            ));
        }
    }
    entries.sort();
    Ok(Some(entries))
}

fn digest(entries: &[(OsString, Kind)]) -> Digest {
    entries.iter().fold(Key::new("entries"), |key, (name, kind)| key.word(name).bytes([*kind as u8])).finish()
}
