//! What `stat` says of a file, as a cheap sign that it has not changed.

use std::{
    fs::{self, Metadata},
    os::unix::fs::MetadataExt,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize};

const SECOND: i64 = 1_000_000_000;
/// The clock that stamps files lags behind the real one by up to a tick of the kernel.
const TICK: i64 = SECOND / 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    inode: (u64, u64),
    pub size: u64,
    modified: i64,
    /// The ctime, which no program can set back.
    changed: i64,
}

/// A time, in nanoseconds since 1970.
#[derive(Clone, Copy)]
pub struct Moment(i64);

impl Moment {
    pub fn now() -> Self {
        Self(SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos() as i64))
    }
}

impl Stamp {
    pub fn new(metadata: &Metadata) -> Self {
        let time =
            |seconds: i64, nanoseconds: i64| seconds.saturating_mul(SECOND).saturating_add(nanoseconds);
        Self {
            inode: (metadata.dev(), metadata.ino()),
            size: metadata.size(),
            modified: time(metadata.mtime(), metadata.mtime_nsec()),
            changed: time(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        fs::metadata(path).ok().map(|metadata| Self::new(&metadata))
    }

    /// Whether the last change surely came before `moment`. Only then must a later one alter the stamp.
    pub fn predates(&self, moment: Moment) -> bool {
        // Some file systems keep whole seconds, and FAT only even ones.
        let precision = if self.changed % SECOND == 0 { 2 * SECOND } else { 0 };
        self.changed.saturating_add(precision + TICK) < moment.0
    }

    /// Whether the last change was to the content, and not a rename or a change of mode.
    pub fn was_last_written(&self) -> bool {
        self.modified == self.changed
    }
}
