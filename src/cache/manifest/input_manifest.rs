//! The files that a result was made from, and the files whose absence it relied on.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{
    absent_files::AbsentFiles,
    dot_dot::{self, DotDotRemover},
    hasher::FileHasher,
    stat::{FileStat, StatReader},
};
use crate::{
    cache::{key::Digest, scan::Source, stored_path::StoredPath},
    sys::host::file_id,
};

/// Once a check has had to read this many bytes, it pays to store the manifest again with the new file stats.
pub const REFRESH_AFTER: u64 = 512 << 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct InputManifest {
    files: Vec<FileInfo>,
    absent_paths: BTreeSet<StoredPath>,
    /// The directories that must not become links, since a `..` after them was taken out of a path.
    real_dirs: BTreeSet<StoredPath>,
    absent_files: Vec<AbsentFiles>,
    same_file_groups: BTreeSet<SameFileGroup>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct FileInfo {
    path: StoredPath,
    /// While this is the same, the file need not be read. It is `None` if it was too new to prove that.
    stat: Option<FileStat>,
    #[serde(with = "serde_bytes")]
    content: Digest,
    /// The digest without comments. It is there only if an edit to comments alone cannot change the result.
    #[serde(with = "serde_bytes")]
    code: Option<Digest>,
}

/// Paths for which it matters whether they are links to one file or copies of it. `#pragma once` reads
/// a header once, and clang drops `-I` for a directory that is also a system one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct SameFileGroup {
    paths: Vec<StoredPath>,
    /// For each path, the index of the first that leads to the same file.
    first_alike: Vec<usize>,
}

/// A source file as it was when the compile began.
pub struct SourceFile {
    pub path: PathBuf,
    pub stat: FileStat,
    pub source: Arc<Source>,
}

impl SourceFile {
    pub fn is_untouched(&self) -> bool {
        FileStat::of(&self.path) == Some(self.stat)
    }
}

impl InputManifest {
    /// Adds a file's content, or its absence. Returns `None` if it has changed since the compile began.
    pub fn add_path(&mut self, path: &Path, hasher: &FileHasher) -> Option<()> {
        if path.is_file() {
            return self.add_file(path, hasher).map(drop);
        }
        self.absent_paths.insert(StoredPath::new(path));
        Some(())
    }

    /// Adds a file and returns its digest. Returns `None` if it has changed since the compile began.
    pub fn add_file(&mut self, path: &Path, hasher: &FileHasher) -> Option<Digest> {
        let (stat, content) = hasher.digest(path)?;
        self.files.push(FileInfo {
            path: StoredPath::new(path),
            stat: Some(hasher.trusted(stat)?),
            content,
            code: None,
        });
        Some(content)
    }

    pub fn add_sources(&mut self, inputs: &[SourceFile], comments_matter: impl Fn(&SourceFile) -> bool) {
        let mut alike = BTreeMap::<_, Vec<StoredPath>>::new();
        for input in inputs {
            alike.entry(input.source.code).or_default().push(StoredPath::new(&input.path));
            self.files.push(FileInfo {
                path: StoredPath::new(&input.path),
                stat: Some(input.stat),
                content: input.source.content,
                code: (!comments_matter(input)).then_some(input.source.code),
            });
        }
        self.sort_files();
        alike.into_values().for_each(|paths| self.add_same_file_group(paths));
    }

    /// Sorts by directory, which lets [`StatReader`] open each once. Two different infos about one file both stay.
    fn sort_files(&mut self) {
        self.files.sort_by(|one, other| (one.path.split(), one.code).cmp(&(other.path.split(), other.code)));
        self.files.dedup();
    }

    pub fn add_same_file_group(&mut self, paths: Vec<StoredPath>) {
        if paths.len() > 1 {
            self.same_file_groups.insert(SameFileGroup { first_alike: first_alike(&paths), paths });
        }
    }

    pub fn add_dot_dots(&mut self, dot_dots: &DotDotRemover) {
        self.real_dirs.extend(dot_dots.dirs_left_out().map(StoredPath::new));
    }

    pub fn add_absent_files(&mut self, absent: AbsentFiles) {
        if !self.absent_files.contains(&absent) {
            self.absent_files.push(absent);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.files.extend(other.files);
        self.sort_files();
        self.real_dirs.extend(other.real_dirs);
        self.absent_paths.extend(other.absent_paths);
        self.same_file_groups.extend(other.same_file_groups);
        other.absent_files.into_iter().for_each(|absent| self.add_absent_files(absent));
    }

    /// Checks everything, and brings the file stats up to date. If it all matches, returns how many bytes had to be
    /// read to be sure.
    pub fn still_matches(&mut self, hasher: &FileHasher) -> Option<u64> {
        let (mut read, mut stat_reader) = (0, StatReader::default());
        for file in &mut self.files {
            if file.stat.is_none() || file.stat != stat_reader.read(&file.path) {
                let Some(size) = file.reread(hasher) else {
                    debug!("cache: {} has changed", file.path.display());
                    return None;
                };
                read += size;
            }
        }
        self.finds_the_same_files(hasher).then_some(read)
    }

    /// Whether every search for a file would still end where it did, whatever the files now hold.
    pub fn finds_the_same_files(&mut self, hasher: &FileHasher) -> bool {
        self.absent_paths.iter().all(|path| !path.is_file())
            && self.real_dirs.iter().all(dot_dot::is_real_dir)
            && self.absent_files.iter_mut().all(|absent| absent.still_matches(hasher))
            && self.same_file_groups.iter().all(|group| first_alike(&group.paths) == group.first_alike)
    }

    /// Whether no file has been touched since it was added.
    pub fn is_untouched(&self) -> bool {
        self.files.iter().all(|file| file.stat.is_some() && file.stat == FileStat::of(&file.path))
    }

    /// The file stats in a manifest from another machine mean nothing here.
    pub fn forget_stats(&mut self) {
        self.files.iter_mut().for_each(|file| file.stat = None);
        self.absent_files.iter_mut().for_each(AbsentFiles::forget_stats);
    }
}

impl FileInfo {
    /// Returns the file's size if it is unchanged, or if only comments that do not matter have changed.
    fn reread(&mut self, hasher: &FileHasher) -> Option<u64> {
        let (mut stat, content) = hasher.digest(&self.path)?;
        if content != self.content {
            let code = self.code?;
            let (later_stat, source) = hasher.source(&self.path).filter(|(_, now)| now.code == code)?;
            (stat, self.content) = (later_stat, source.content);
        }
        self.stat = hasher.trusted(stat);
        Some(stat.size)
    }
}

fn first_alike(paths: &[StoredPath]) -> Vec<usize> {
    let mut first = BTreeMap::new();
    let inodes = paths.iter().map(file_id);
    inodes.enumerate().map(|(index, inode)| *first.entry(inode).or_insert(index)).collect()
}
