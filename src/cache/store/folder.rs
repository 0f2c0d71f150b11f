//! The cache directory: one file per entry, which any number of processes may share.

use std::{
    fs::{self, File, Permissions},
    io::{self, Read, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use nix::sys::{stat::futimens, time::TimeSpec};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use crate::cache::key::{self, Digest};

const TEMPORARY: &str = ".rocwrap-";
/// A temporary file of this age was left by a process that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);
/// An entry used this lately is far from eviction already, and touching it costs a journal write.
const RECENT: Duration = Duration::from_secs(60);
const GROUP_WRITE: u32 = 0o020;

pub struct Folder {
    root: PathBuf,
}

/// What a folder holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub entries: u64,
    pub bytes: u64,
}

/// An empty file beside `path`, to be renamed to it. It gets the mode that the umask allows.
pub fn temporary_for(path: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let dir = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    tempfile::Builder::new().prefix(TEMPORARY).permissions(Permissions::from_mode(mode)).tempfile_in(dir)
}

impl Folder {
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn entry_path(&self, key: &Digest) -> PathBuf {
        let name = key::hex(key);
        self.path("entries").join(&name[..2]).join(&name[2..])
    }

    /// With `touch`, the entry moves to the back of the queue for eviction.
    pub fn read(&self, key: &Digest, touch: bool) -> Option<Vec<u8>> {
        let mut file = File::open(self.entry_path(key)).ok()?;
        let age = file.metadata().ok()?.modified().ok()?.elapsed();
        if touch && !age.is_ok_and(|age| age < RECENT) {
            // "Now" needs only write access; any other time needs the file's owner.
            let _ = futimens(&file, &TimeSpec::UTIME_NOW, &TimeSpec::UTIME_NOW);
        }
        let mut entry = Vec::new();
        file.read_to_end(&mut entry).ok().map(|_| entry)
    }

    /// Returns how many bytes the folder has grown by.
    pub fn write(&self, key: &Digest, entry: &[u8]) -> io::Result<u64> {
        let path = self.entry_path(key);
        let replaced = fs::metadata(&path).map_or(0, |old| old.len());
        let mut file = self.create(&path)?;
        file.write_all(entry)?;
        file.persist(&path)?;
        Ok((entry.len() as u64).saturating_sub(replaced))
    }

    /// A temporary file for `path`. Where the group may write to the cache, it may write to all that
    /// is in it, whatever this user's umask is.
    pub fn create(&self, path: &Path) -> io::Result<NamedTempFile> {
        fs::create_dir_all(&self.root)?;
        let mode = fs::metadata(&self.root)?.permissions().mode();
        let shared = mode & GROUP_WRITE != 0;
        let dirs: Vec<_> = path.ancestors().skip(1).take_while(|dir| *dir != self.root).collect();
        for dir in dirs.into_iter().rev() {
            if fs::create_dir(dir).is_ok() && shared {
                fs::set_permissions(dir, Permissions::from_mode(mode))?;
            }
        }
        let file = temporary_for(path, 0o666)?;
        if shared {
            file.as_file().set_permissions(Permissions::from_mode(mode & 0o666))?;
        }
        Ok(file)
    }

    pub fn usage(&self) -> Usage {
        let files = self.files();
        Usage { entries: files.len() as u64, bytes: files.iter().map(|file| file.bytes).sum() }
    }

    /// Removes the entries used longest ago until `limit` bytes are left. Returns what it removed and
    /// what is left.
    pub fn shrink_to(&self, limit: u64) -> (Usage, Usage) {
        let mut files = self.files();
        files.sort_by_key(|file| file.used);
        let mut left =
            Usage { entries: files.len() as u64, bytes: files.iter().map(|file| file.bytes).sum() };
        let mut removed = Usage::default();
        for file in files {
            if (left.bytes > limit || limit == 0 || file.abandoned) && fs::remove_file(&file.path).is_ok() {
                left = Usage { entries: left.entries - 1, bytes: left.bytes - file.bytes };
                removed = Usage { entries: removed.entries + 1, bytes: removed.bytes + file.bytes };
            }
        }
        (removed, left)
    }

    /// Only files that rocwrap has named, since `cache.dir` may be a folder with other uses.
    fn files(&self) -> Vec<Stored> {
        let found = WalkDir::new(self.path("entries")).min_depth(2).max_depth(2).into_iter().flatten();
        found
            .filter_map(|file| {
                let (name, metadata) = (file.file_name().to_str()?, file.metadata().ok()?);
                let used = metadata.modified().ok()?;
                let abandoned =
                    name.starts_with(TEMPORARY) && used.elapsed().is_ok_and(|age| age > ABANDONED);
                let is_entry = name.len() == 62 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
                let path = file.path().to_owned();
                (is_entry || abandoned).then_some(Stored { path, bytes: metadata.len(), used, abandoned })
            })
            .collect()
    }
}

struct Stored {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
    abandoned: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evicts_what_was_used_longest_ago_and_no_foreign_file() {
        let dir = tempfile::tempdir().unwrap();
        let folder = Folder::new(dir.path());
        for number in 0..3 {
            folder.write(&[number; 32], &[0; 10]).unwrap();
            let written = SystemTime::UNIX_EPOCH + Duration::from_secs(number.into());
            File::open(folder.entry_path(&[number; 32])).unwrap().set_modified(written).unwrap();
        }
        let foreign = folder.path("entries/00/notes.txt");
        fs::write(&foreign, "mine").unwrap();
        folder.read(&[0; 32], true).unwrap();

        assert_eq!(folder.shrink_to(20).1, Usage { entries: 2, bytes: 20 });
        assert_eq!([0, 1, 2].map(|number| folder.read(&[number; 32], false).is_some()), [true, false, true]);
        assert_eq!(folder.shrink_to(0).1, Usage::default());
        assert!(foreign.exists());
    }
}
