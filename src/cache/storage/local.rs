//! The cache directory: one file per entry, at `entries/XX/REST`, which any number of processes may share.

use std::{
    fs::File,
    io::{self, Seek},
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use nix::{
    fcntl::OFlag,
    sys::{
        stat::{FileStat, futimens},
        time::TimeSpec,
    },
    unistd::{Whence, lseek},
};

use super::{entry, root::Root};
use crate::{
    cache::key::{self, Digest},
    sys::{
        dir::{self, Dir},
        state_file::personal_name,
    },
};

pub(super) const ENTRIES: &str = "entries";
/// An entry used within this many seconds is far from eviction already, and touching it costs a journal write.
const RECENT: i64 = 60;
/// Only a file above this size is searched for holes, since reading a smaller one is as quick.
const LARGE: u64 = 16 << 20;

pub struct LocalStorage {
    path: PathBuf,
}

/// An entry's file, which has not been checked yet.
pub(super) struct EntryFile {
    file: File,
    status: FileStat,
}

impl LocalStorage {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn open(&self, key: &Digest) -> io::Result<EntryFile> {
        let (root, hex) = (Root::open(&self.path)?, key::hex(key));
        let (shard, name) = hex.split_at(2);
        let shard = root.dir.subdir(ENTRIES)?.subdir(shard)?;
        let name = own_copy(&root, &shard, name).unwrap_or_else(|| name.to_owned());
        shard.open_file(&name, OFlag::O_RDONLY).map(|(file, status)| EntryFile { file, status })
    }

    /// Returns how many bytes the directory has grown by.
    pub(super) fn write(&self, key: &Digest, entry: &[u8]) -> io::Result<u64> {
        let (root, hex) = (Root::open_or_create(&self.path)?, key::hex(key));
        let (shard, name) = hex.split_at(2);
        let access = root.dir_access();
        let shard = root.dir.ensure_subdir(ENTRIES, access)?.ensure_subdir(shard, access)?;
        let is_taken = root.is_per_user() && shard.status(name).is_ok_and(|status| !dir::is_mine(&status));
        let name = own_copy(&root, &shard, name)
            .unwrap_or_else(|| if is_taken { personal_name(name) } else { name.to_owned() });
        let replaced = shard.status(&name).map_or(0, |old| old.st_size as u64);
        shard.replace(&name, entry, root.file_access())?;
        Ok((entry.len() as u64).saturating_sub(replaced))
    }

    /// Another user's entry cannot be removed from a sticky directory, so an empty one of this user's hides it.
    pub(super) fn remove(&self, key: &Digest) -> io::Result<()> {
        let (root, hex) = (Root::open(&self.path)?, key::hex(key));
        let (shard, name) = hex.split_at(2);
        let shard = root.dir.subdir(ENTRIES)?.subdir(shard)?;
        _ = shard.remove(&personal_name(name));
        shard.remove(name).or_else(|_| self.write(key, &[]).map(drop))
    }
}

/// The name of this user's own version of an entry. There is one only if another user's holds the usual name.
fn own_copy(root: &Root, shard: &Dir, name: &str) -> Option<String> {
    root.is_per_user().then(|| personal_name(name)).filter(|name| shard.status(name).is_ok())
}

/// The seconds since a file was last written or used.
pub(super) fn age(status: &FileStat) -> i64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as i64);
    now.saturating_sub(status.st_mtime as _)
}

impl EntryFile {
    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let size = self.status.st_size as u64;
        // Entries are compressed and so have no holes. A sparse file is free to make, but not to read.
        if size > LARGE {
            if lseek(&self.file, 0, Whence::SeekHole).is_ok_and(|hole| (hole as u64) < size) {
                return Err(io::ErrorKind::InvalidData.into());
            }
            self.file.rewind()?;
        }
        entry::read(&self.file, Some(size))
    }

    /// Moves a valid entry to the back of the queue for eviction.
    pub fn touch(&self) {
        // A second link may be a file outside the cache, whose time must stay as it is.
        if self.status.st_nlink == 1 && !(0..RECENT).contains(&age(&self.status)) {
            // "Now" needs only write access; any other time needs the file's owner.
            _ = futimens(&self.file, &TimeSpec::UTIME_NOW, &TimeSpec::UTIME_NOW);
        }
    }
}
