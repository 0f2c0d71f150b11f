//! The top of the cache directory, whose mode says how users share all that is in it.

use std::{fs, io, path::Path};

use crate::sys::{
    dir::{Access, Dir},
    state_file::personal_name,
};

const STICKY: u32 = 0o1000;
const GROUP_WRITE: u32 = 0o020;
const WORLD_WRITE: u32 = 0o002;

pub struct Root {
    pub dir: Dir,
    mode: u32,
}

impl Root {
    pub fn open(path: &Path) -> io::Result<Self> {
        let dir = Dir::open(path)?;
        Ok(Self { mode: dir.mode()?, dir })
    }

    pub fn open_or_create(path: &Path) -> io::Result<Self> {
        Self::open(path).or_else(|_| fs::create_dir_all(path).and_then(|()| Self::open(path)))
    }

    fn is_shared(&self) -> bool {
        self.mode & (GROUP_WRITE | WORLD_WRITE) != 0
    }

    /// Whether users read each other's files but write, count and evict only their own.
    pub fn is_per_user(&self) -> bool {
        self.is_shared() && self.mode & (STICKY | WORLD_WRITE) != 0
    }

    /// In a shared cache this user's umask must not lock the others out.
    pub fn dir_access(&self) -> Access {
        if self.is_shared() { Access::Exactly(self.mode) } else { Access::Umask }
    }

    pub fn file_access(&self) -> Access {
        let widest = if self.is_per_user() { 0o644 } else { 0o664 };
        if self.is_shared() { Access::Exactly(self.mode & widest) } else { Access::Umask }
    }

    /// The name of a file that every writer has to change, and of which each user may therefore need a copy.
    pub fn writable_name(&self, name: &str) -> String {
        if self.is_per_user() { personal_name(name) } else { name.to_owned() }
    }
}
