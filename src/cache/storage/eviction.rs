//! Measures the cache directory and removes entries from it.

use std::iter::Sum;

use nix::unistd::geteuid;

use super::{
    entry::MAX_SIZE,
    local::{ENTRIES, LocalStorage, age},
    root::Root,
};
use crate::sys::dir::{self, Dir, TEMPORARY};

/// A temporary file that is this many seconds old was left by a process that was killed.
const ABANDONED: i64 = 3600;

/// What the cache directory holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiskUsage {
    pub entries: u64,
    pub bytes: u64,
}

struct Listed {
    shard: String,
    name: String,
    bytes: u64,
    used: (i64, i64),
    is_mine: bool,
    /// Such a file can never be a hit, so it is evicted first.
    is_junk: bool,
}

impl<'a> Sum<&'a Listed> for DiskUsage {
    fn sum<I: Iterator<Item = &'a Listed>>(files: I) -> Self {
        files.fold(Self::default(), |sum, file| Self {
            entries: sum.entries + 1,
            bytes: sum.bytes + file.bytes,
        })
    }
}

impl LocalStorage {
    pub fn usage(&self) -> DiskUsage {
        self.entries().map(|(_, entries)| list(&entries).iter().sum()).unwrap_or_default()
    }

    /// Removes the entries used longest ago until `limit` bytes are left. Returns what it removed and what is
    /// left. Where each user has files of their own, it covers only this user's, unless that is root.
    pub fn shrink_to(&self, limit: u64) -> (DiskUsage, DiskUsage) {
        self.shrink(limit, geteuid().is_root())
    }

    /// `shrink_to` for a compile, which must not take other users' entries even when root runs it.
    pub(super) fn evict_to(&self, limit: u64) -> (DiskUsage, DiskUsage) {
        self.shrink(limit, false)
    }

    fn shrink(&self, limit: u64, for_all_users: bool) -> (DiskUsage, DiskUsage) {
        let Some((root, entries)) = self.entries() else { return Default::default() };
        let mut files = list(&entries);
        files.retain(|file| file.is_mine || for_all_users || !root.is_per_user());
        files.sort_by_key(|file| (!file.is_junk, file.used));
        let mut bytes = files.iter().sum::<DiskUsage>().bytes;
        let (removed, left): (Vec<_>, Vec<_>) = files.iter().partition(|file| {
            let is_removed = (bytes > limit || limit == 0 || file.is_junk)
                && entries.subdir(&file.shard).and_then(|shard| shard.remove(&file.name)).is_ok();
            bytes -= if is_removed { file.bytes } else { 0 };
            is_removed
        });
        (removed.into_iter().sum(), left.into_iter().sum())
    }

    fn entries(&self) -> Option<(Root, Dir)> {
        let root = Root::open(self.path()).ok()?;
        root.dir.subdir(ENTRIES).ok().map(|entries| (root, entries))
    }
}

/// Lists only files that rocwrap could have named, since `cache.dir` may be a directory with other uses.
fn list(entries: &Dir) -> Vec<Listed> {
    let mut files = Vec::new();
    for shard in entries.names().filter(|name| is_hex(name, 2)) {
        let Ok(dir) = entries.subdir(&shard) else { continue };
        files.extend(dir.names().filter_map(|name| {
            let status = dir.status(&name).ok().filter(|status| !dir::is_dir(status))?;
            let is_abandoned = name.starts_with(TEMPORARY) && age(&status) > ABANDONED;
            let size = status.st_size as u64;
            (is_entry(&name) || is_abandoned).then(|| Listed {
                shard: shard.clone(),
                name,
                // Sparse files can claim sizes whose sum would overflow.
                bytes: size.min(MAX_SIZE),
                used: (status.st_mtime as _, status.st_mtime_nsec as _),
                is_mine: dir::is_mine(&status),
                is_junk: is_abandoned || !dir::is_file(&status) || size > MAX_SIZE,
            })
        }));
    }
    files
}

fn is_entry(name: &str) -> bool {
    let (digits, user) = name.split_once('.').unwrap_or((name, "0"));
    is_hex(digits, 62) && user.parse::<u32>().is_ok()
}

fn is_hex(name: &str, length: usize) -> bool {
    name.len() == length && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use std::{
        fs::{self, File},
        time::{Duration, SystemTime},
    };

    use super::*;

    #[test]
    fn evicts_what_was_used_longest_ago_and_no_foreign_file() {
        let dir = tempfile::tempdir().unwrap();
        let local = LocalStorage::new(dir.path());
        for number in 0..3 {
            local.write(&[number; 32], &[0; 10]).unwrap();
            let digits = format!("{number:02}");
            let file = File::open(dir.path().join(ENTRIES).join(&digits).join(digits.repeat(31))).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(number.into())).unwrap();
        }
        let foreign = dir.path().join("entries/00/notes.txt");
        fs::write(&foreign, "mine").unwrap();
        local.open(&[0; 32]).unwrap().touch();

        assert_eq!(local.shrink_to(20).1, DiskUsage { entries: 2, bytes: 20 });
        assert_eq!([0, 1, 2].map(|number| local.open(&[number; 32]).is_ok()), [true, false, true]);
        assert_eq!(local.shrink_to(0).1, DiskUsage::default());
        assert!(foreign.exists());
    }
}
