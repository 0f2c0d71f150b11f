//! The files that a result was made from, and the files whose absence it relied on.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    absent_files::AbsentFiles,
    dot_dot::{self, DotDotRemover},
    hasher::FileHasher,
    stat_reader::StatReader,
};
use crate::{
    cache::{key::Digest, location::Relocation, mismatch::Mismatch, scan::Source, stored_path::StoredPath},
    objfile::stamps::Checksum,
    sys::{file_stat::FileStat, host::file_id},
};

/// Once a check has had to read this many bytes, it pays to store the manifest again with the new file stats.
pub const REFRESH_AFTER: u64 = 1 << 20;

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
    /// While the stat is the same, the file need not be read. It is `None` if the file was too new for its stat to
    /// prove that.
    stat: Option<FileStat>,
    #[serde(with = "serde_bytes")]
    content: Digest,
    /// The digest without comments. It is there only if an edit to comments alone cannot change the result.
    #[serde(with = "serde_bytes")]
    code: Option<Digest>,
    /// The file's checksum in the result's debug information. It is there only if an edit to comments changes nothing
    /// else.
    #[serde(with = "serde_bytes")]
    checksum: Option<Checksum>,
}

/// What an edit to a file's comments does to a result, if it moves no token.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommentEffect {
    None,
    Checksum,
    Any,
}

/// What a check has found, though the manifest still matches.
#[derive(Default)]
pub struct Checked {
    /// How much had to be read to be sure.
    pub bytes_read: u64,
    /// The old checksums of the files whose comments have changed, and their new ones.
    pub checksums: (Vec<Checksum>, Vec<Checksum>),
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
            checksum: None,
        });
        Some(content)
    }

    /// Adds source files. Returns `None` if any of them has changed since it was read.
    pub fn add_sources(
        &mut self,
        inputs: &[SourceFile],
        effect: impl Fn(&SourceFile) -> CommentEffect,
        hasher: &FileHasher,
    ) -> Option<()> {
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        inputs.iter().for_each(|input| alike.entry(input.source.code.digest).or_default().push(input));
        for (code, group) in alike {
            // Identical files have one checksum in the result, so that can be replaced for all of them or for none.
            let effect = group.iter().map(|input| effect(input)).max()?;
            for input in &group {
                let checksum = (effect == CommentEffect::Checksum)
                    .then(|| hasher.checksum(&input.path, input.stat).ok_or(()));
                self.files.push(FileInfo {
                    path: StoredPath::new(&input.path),
                    stat: Some(input.stat),
                    content: input.source.content,
                    code: (effect != CommentEffect::Any).then_some(code),
                    checksum: checksum.transpose().ok()?,
                });
            }
            self.add_same_file_group(group.iter().map(|input| StoredPath::new(&input.path)).collect());
        }
        self.sort_files();
        Some(())
    }

    /// Sorts the files by directory, which lets [`StatReader`] open each directory once. Two different records of one
    /// file both stay.
    fn sort_files(&mut self) {
        self.files.sort_by(|one, other| {
            (one.path.split(), one.code, one.checksum).cmp(&(other.path.split(), other.code, other.checksum))
        });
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

    /// Checks everything, and brings the file stats and the checksums up to date.
    pub fn check(&mut self, hasher: &FileHasher) -> Result<Checked, Mismatch> {
        let (mut checked, mut stat_reader, mut checksums) =
            (Checked::default(), StatReader::default(), Vec::new());
        for file in &mut self.files {
            let old = file.checksum;
            if file.stat.is_none() || file.stat != stat_reader.read(&file.path) {
                checked.bytes_read +=
                    file.reread(hasher).ok_or_else(|| Mismatch::Changed(file.path.to_path_buf()))?;
            }
            checksums.extend(old.zip(file.checksum).map(|pair| (pair, &file.path)));
        }
        if let Some((_, path)) = checksums.iter().find(|((old, new), _)| old != new) {
            // If identical files have become different, or different files identical, more than a checksum changes in
            // the result.
            let pairs: BTreeSet<_> = checksums.iter().map(|(pair, _)| *pair).collect();
            let new_ones: BTreeSet<_> = pairs.iter().map(|(_, new)| new).collect();
            if new_ones.len() != pairs.len()
                || pairs.iter().map(|(old, _)| old).dedup().count() != pairs.len()
            {
                return Err(Mismatch::Changed(path.to_path_buf()));
            }
            checked.checksums = pairs.iter().copied().filter(|(old, new)| old != new).unzip();
        }
        self.check_searches(hasher).map(|()| checked)
    }

    /// Like `check`, for a result whose checksums cannot be replaced. Returns how many bytes were read.
    pub fn check_with_checksums(&mut self, hasher: &FileHasher) -> Result<u64, Mismatch> {
        let Checked { bytes_read, checksums: (_, new) } = self.check(hasher)?;
        let changed = self.files.iter().find(|file| file.checksum.is_some_and(|it| new.contains(&it)));
        changed.map_or(Ok(bytes_read), |file| Err(Mismatch::Changed(file.path.to_path_buf())))
    }

    /// Checks that every search for a file would still end where it did, whatever the files now hold.
    pub fn check_searches(&mut self, hasher: &FileHasher) -> Result<(), Mismatch> {
        let appeared = self.absent_paths.iter().find(|path| path.is_file());
        if let Some(path) = appeared.or_else(|| self.real_dirs.iter().find(|dir| !dot_dot::is_real_dir(dir)))
        {
            return Err(Mismatch::Changed(path.to_path_buf()));
        }
        self.absent_files.iter_mut().try_for_each(|absent| absent.check(hasher))?;
        match self.same_file_groups.iter().find(|group| first_alike(&group.paths) != group.first_alike) {
            Some(group) => Err(Mismatch::Links(group.paths.iter().map(|path| path.to_path_buf()).collect())),
            None => Ok(()),
        }
    }

    /// Translates the paths. The file stats can stay: a file in the new location has another inode, and so is read.
    pub fn relocate(&mut self, relocation: &Relocation) {
        let moved = |paths: &mut dyn Iterator<Item = &StoredPath>| {
            paths.map(|path| relocation.path(path)).collect_vec()
        };
        self.files.iter_mut().for_each(|file| file.path = relocation.path(&file.path));
        self.absent_paths = moved(&mut self.absent_paths.iter()).into_iter().collect();
        self.real_dirs = moved(&mut self.real_dirs.iter()).into_iter().collect();
        self.absent_files.iter_mut().for_each(|absent| absent.relocate(relocation));
        let groups = std::mem::take(&mut self.same_file_groups).into_iter();
        self.same_file_groups =
            groups.map(|group| SameFileGroup { paths: moved(&mut group.paths.iter()), ..group }).collect();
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
            let (later_stat, source) =
                hasher.source(&self.path).filter(|(_, now)| now.code.digest == code)?;
            (stat, self.content) = (later_stat, source.content);
            if self.checksum.is_some() {
                self.checksum = Some(hasher.checksum(&self.path, stat)?);
            }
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
