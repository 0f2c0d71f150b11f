//! The statistics file: a line of `name count` for each counter, and the directory's running size.

use std::{collections::BTreeMap, io};

use super::{local::LocalStorage, root::Root};
use crate::sys::state_file::{State, StateFile};

pub type Counts = BTreeMap<String, u64>;

/// The name under which the counts have the directory's size. That size is an estimate, which each eviction corrects.
pub const BYTES: &str = "bytes";
const FILE: &str = "statistics-v1";
/// An empty file, which is there while the estimate is known to leave entries out. Making it takes no lock.
const RECOUNT: &str = "recount";

impl State for Counts {
    fn parse(content: &[u8]) -> Option<Self> {
        let count = |line: &str| {
            let (name, count) = line.split_once(' ')?;
            Some((name.to_owned(), count.parse().ok()?))
        };
        let counts: Self = String::from_utf8_lossy(content).lines().filter_map(count).collect();
        counts.contains_key(BYTES).then_some(counts)
    }

    fn print(&self) -> Vec<u8> {
        self.iter().map(|(name, count)| format!("{name} {count}\n")).collect::<String>().into()
    }
}

fn file(root: Root) -> StateFile {
    StateFile {
        name: root.writable_name(FILE),
        access: root.file_access(),
        is_personal: root.is_per_user(),
        dir: root.dir,
    }
}

pub fn read(local: &LocalStorage) -> Counts {
    Root::open(local.path()).ok().and_then(|root| file(root).read()).unwrap_or_default()
}

/// Changes the counts under a lock.
pub fn update<T>(local: &LocalStorage, change: impl FnOnce(&mut Counts) -> T) -> io::Result<T> {
    let initial = || {
        // The directory may have entries that a lost statistics file had counted.
        request_recount(local);
        Counts::from([(BYTES.to_owned(), 0)])
    };
    file(Root::open_or_create(local.path())?).update(initial, change)
}

/// Adds to a count, which a planted file may have set to the largest number.
pub fn add(counts: &mut Counts, name: &str, amount: u64) {
    let count = counts.entry(name.to_owned()).or_default();
    *count = count.saturating_add(amount);
}

/// Has the next process that gets the lock measure the directory.
pub fn request_recount(local: &LocalStorage) {
    if let Ok(root) = Root::open(local.path()) {
        _ = root.dir.create(&root.writable_name(RECOUNT), root.file_access());
    }
}

/// Whether a recount was requested, which is then this process's job.
pub fn claim_recount(local: &LocalStorage) -> bool {
    Root::open(local.path()).is_ok_and(|root| root.dir.vacate(&root.writable_name(RECOUNT)).is_ok())
}
