//! Reads the stats of many files with few walks through their directories.

use std::os::fd::OwnedFd;

use nix::{
    fcntl::{AtFlags, OFlag, open},
    sys::stat::{Mode, fstatat},
};

use crate::{cache::stored_path::StoredPath, sys::file_stat::FileStat};

/// Reads the stats of a sorted list of files, and walks the path to each directory only once. Otherwise most of a
/// hit's time would go on paths such as `/usr/lib/gcc/TRIPLE/14/../../../../include/c++/14/bits`.
#[derive(Default)]
pub struct StatReader {
    dir: Vec<u8>,
    handle: Option<OwnedFd>,
}

impl StatReader {
    pub fn read(&mut self, path: &StoredPath) -> Option<FileStat> {
        let (dir, name) = path.split();
        if dir != self.dir {
            // A directory with one file to stat is not worth opening.
            (self.dir, self.handle) = (dir.to_vec(), None);
        } else if self.handle.is_none() {
            self.handle = open(dir, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).ok();
        }
        match &self.handle {
            Some(handle) => fstatat(handle, name, AtFlags::empty()).ok().map(FileStat::new),
            None => FileStat::of(path),
        }
    }
}
