//! The state of the file system that a result depends on, in a form that can be checked with no process.

mod observer;
mod reader;
mod shortcuts;
mod stamp;
mod survey;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

pub use observer::Observer;
pub use reader::Reader;
use serde::{Deserialize, Serialize};
pub use shortcuts::Shortcuts;
use stamp::{Stamp, Stamper};
pub use survey::Survey;
use tracing::debug;

use super::{key::Digest, scan::Source, stored_path::StoredPath};
use crate::sys::host::file_id;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    files: Vec<FileFact>,
    absent: Vec<StoredPath>,
    /// Directories that are not links.
    real_dirs: BTreeSet<StoredPath>,
    surveys: Vec<Survey>,
    copies: Vec<Copies>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct FileFact {
    path: StoredPath,
    stamp: Option<Stamp>,
    #[serde(with = "serde_bytes")]
    content: Digest,
    /// Present if an edit to comments alone cannot change the result.
    #[serde(with = "serde_bytes")]
    code: Option<Digest>,
}

/// Paths for which it matters whether they are links to one file or copies of it. `#pragma once` reads
/// a header once, and clang drops `-I` for a directory that is also a system one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Copies {
    paths: Vec<StoredPath>,
    /// For each path, the first that leads to the same file.
    first_alike: Vec<usize>,
}

/// A source file as it was when the compile began.
pub struct Input {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub source: std::sync::Arc<Source>,
}

impl Evidence {
    /// Adds a file's content, or its absence. Returns `None` if it has changed since the start.
    pub fn add_path(&mut self, path: &Path, observer: &Observer) -> Option<()> {
        if path.is_file() {
            return self.add_file(path, observer).map(drop);
        }
        self.absent.push(StoredPath::new(path));
        Some(())
    }

    /// Adds a file and returns its digest. Returns `None` if it has changed since the start.
    pub fn add_file(&mut self, path: &Path, observer: &Observer) -> Option<Digest> {
        let (stamp, content) = observer.digest(path)?;
        self.files.push(FileFact {
            path: StoredPath::new(path),
            stamp: Some(observer.trusted(stamp)?),
            content,
            code: None,
        });
        Some(content)
    }

    pub fn add_inputs(&mut self, inputs: &[Input], comments_matter: impl Fn(&Input) -> bool) {
        let mut alike = BTreeMap::<_, Vec<StoredPath>>::new();
        for input in inputs {
            alike.entry(input.source.code).or_default().push(StoredPath::new(&input.path));
            self.files.push(FileFact {
                path: StoredPath::new(&input.path),
                stamp: Some(input.stamp),
                content: input.source.content,
                code: (!comments_matter(input)).then_some(input.source.code),
            });
        }
        self.sort_files();
        alike.into_values().for_each(|paths| self.add_copies(paths));
    }

    /// By directory, for `Stamper`. Two facts about one file both stay if they differ.
    fn sort_files(&mut self) {
        self.files.sort_by_cached_key(|file| {
            (file.path.parent().map(StoredPath::new), file.path.clone(), file.code)
        });
        self.files.dedup();
    }

    pub fn add_copies(&mut self, paths: Vec<StoredPath>) {
        if paths.len() > 1 {
            self.copies.push(Copies { first_alike: first_alike(&paths), paths });
        }
    }

    pub fn add_shortcuts(&mut self, shortcuts: &Shortcuts) {
        self.real_dirs.extend(shortcuts.dirs_left_out().map(StoredPath::new));
    }

    pub fn add_survey(&mut self, survey: Survey) {
        if !self.surveys.contains(&survey) {
            self.surveys.push(survey);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.files.extend(other.files);
        self.sort_files();
        self.real_dirs.extend(other.real_dirs);
        self.absent.extend(other.absent);
        self.absent.sort();
        self.absent.dedup();
        other.surveys.into_iter().for_each(|survey| self.add_survey(survey));
        for copies in other.copies {
            if !self.copies.contains(&copies) {
                self.copies.push(copies);
            }
        }
    }

    /// Checks everything and brings the stamps up to date. If it all holds, returns how many bytes had
    /// to be read to be sure.
    pub fn confirm(&mut self, observer: &Observer) -> Option<u64> {
        let (mut read, mut stamper) = (0, Stamper::default());
        for file in &mut self.files {
            if file.stamp.is_none() || file.stamp != stamper.stamp(&file.path) {
                let Some(size) = file.reread(observer) else {
                    debug!("cache: {} has changed", file.path.display());
                    return None;
                };
                read += size;
            }
        }
        let holds = self.absent.iter().all(|path| !path.is_file())
            && self.real_dirs.iter().all(shortcuts::is_real_dir)
            && self.surveys.iter_mut().all(|survey| survey.holds(observer))
            && self.copies.iter().all(|copies| first_alike(&copies.paths) == copies.first_alike);
        holds.then_some(read)
    }

    /// Whether no file has been touched since it was added.
    pub fn is_untouched(&self) -> bool {
        self.files.iter().all(|file| file.stamp.is_some() && file.stamp == Stamp::of(&file.path))
    }

    /// For evidence from another machine, whose stamps mean nothing here.
    pub fn forget_stamps(&mut self) {
        self.files.iter_mut().for_each(|file| file.stamp = None);
        self.surveys.iter_mut().for_each(Survey::forget_stamps);
    }
}

impl FileFact {
    /// Returns the size if the file is as good as the same.
    fn reread(&mut self, observer: &Observer) -> Option<u64> {
        let (mut stamp, content) = observer.digest(&self.path)?;
        if content != self.content {
            let code = self.code?;
            let (later_stamp, source) = observer.source(&self.path).filter(|(_, now)| now.code == code)?;
            (stamp, self.content) = (later_stamp, source.content);
        }
        self.stamp = observer.trusted(stamp);
        Some(stamp.size)
    }
}

fn first_alike(paths: &[StoredPath]) -> Vec<usize> {
    let mut first = BTreeMap::new();
    let inodes = paths.iter().map(file_id);
    inodes.enumerate().map(|(index, inode)| *first.entry(inode).or_insert(index)).collect()
}
