//! What `stat` says of a file, as a cheap sign that it has not changed.

use std::{
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use nix::{
    libc::{S_IFDIR, S_IFMT, S_IFREG},
    sys::stat::{FileStat as RawStat, fstat, lstat, stat},
};
use serde::{Deserialize, Serialize};

const SECOND: i64 = 1_000_000_000;
/// The clock that dates files lags behind the real one by up to a tick of the kernel.
const TICK: i64 = SECOND / 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileStat {
    /// The numbers of the device and of the inode.
    inode: (u64, u64),
    mode: u32,
    pub size: u64,
    modified: i64,
    /// The ctime, which no program can set back.
    changed: i64,
}

/// A point in time, by the clocks that may date files. Each time is in nanoseconds since 1970.
#[derive(Clone, Copy)]
pub struct Moment {
    on_this_machine: i64,
    /// The stat of a file that was made at this moment. On a network file system, its time is the server's.
    new_file: Option<FileStat>,
}

impl Moment {
    pub fn now() -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos() as i64);
        Self { on_this_machine: now, new_file: None }
    }

    /// Also reads the clock of the file system that holds `dir`, by making a temporary file there.
    pub fn now_in(dir: &Path) -> Self {
        let new_file = tempfile::tempfile_in(dir).ok().and_then(|file| fstat(&file).ok());
        Self { new_file: new_file.map(FileStat::new), ..Self::now() }
    }

    /// The time by the clock of the file system that holds `file`, if that clock has been read.
    pub fn by_clock_of(&self, file: &FileStat) -> Option<i64> {
        self.new_file.filter(|new| new.inode.0 == file.inode.0).map(|new| new.changed)
    }
}

impl FileStat {
    pub fn new(status: RawStat) -> Self {
        let time =
            |seconds: i64, nanoseconds: i64| seconds.saturating_mul(SECOND).saturating_add(nanoseconds);
        Self {
            inode: (status.st_dev as _, status.st_ino as _),
            mode: status.st_mode,
            size: status.st_size as _,
            modified: time(status.st_mtime as _, status.st_mtime_nsec as _),
            changed: time(status.st_ctime as _, status.st_ctime_nsec as _),
        }
    }

    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        stat(path.as_ref()).ok().map(Self::new)
    }

    /// Where `path` is a link, this is the stat of the link and not of its target.
    pub fn of_entry(path: &Path) -> Option<Self> {
        lstat(path).ok().map(Self::new)
    }

    pub fn is_dir(&self) -> bool {
        self.mode & S_IFMT == S_IFDIR
    }

    pub fn is_file(&self) -> bool {
        self.mode & S_IFMT == S_IFREG
    }

    /// Whether the last change surely came before `moment`. Only then is a later change sure to alter the stat.
    pub fn predates(&self, moment: Moment) -> bool {
        // Some file systems keep whole seconds, and FAT only even ones.
        let precision = if self.changed % SECOND == 0 { 2 * SECOND } else { 0 };
        let changed = self.changed.saturating_add(precision);
        changed.saturating_add(TICK) < moment.on_this_machine
            && moment.by_clock_of(self).is_none_or(|time| changed < time)
    }

    /// Whether this is a directory whose last change was to its entries, and not a rename.
    pub fn is_unmoved_dir(&self) -> bool {
        self.is_dir() && self.modified == self.changed
    }
}
