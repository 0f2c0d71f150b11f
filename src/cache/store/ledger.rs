//! The statistics file: a line of `name count` for each counter, and the folder's running size.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    thread,
    time::Duration,
};

use nix::fcntl::{Flock, FlockArg};

use super::Folder;

pub type Counts = BTreeMap<String, u64>;

/// An estimate, which each eviction corrects.
pub const BYTES: &str = "bytes";
const FILE: &str = "statistics-v1";
/// A process that was stopped while it held the lock must not stall every build.
const LOCK_ATTEMPTS: u32 = 500;

pub fn read(folder: &Folder) -> Counts {
    parse(&fs::read(folder.path(FILE)).unwrap_or_default())
}

fn parse(text: &[u8]) -> Counts {
    let count = |line: &str| {
        let (name, count) = line.split_once(' ')?;
        Some((name.to_owned(), count.parse().ok()?))
    };
    String::from_utf8_lossy(text).lines().filter_map(count).collect()
}

/// Changes the counts under a lock.
pub fn update<T>(folder: &Folder, change: impl FnOnce(&mut Counts) -> T) -> io::Result<T> {
    let mut file = lock(open(folder)?)?;
    let mut text = Vec::new();
    io::Read::read_to_end(&mut *file, &mut text)?;
    let mut counts = parse(&text);
    let answer = change(&mut counts);
    let lines: String = counts.iter().map(|(name, count)| format!("{name} {count}\n")).collect();
    file.write_all_at(lines.as_bytes(), 0)?;
    if lines.len() < text.len() {
        file.set_len(lines.len() as u64)?;
    }
    Ok(answer)
}

fn open(folder: &Folder) -> io::Result<File> {
    let path = folder.path(FILE);
    let open = || File::options().read(true).write(true).open(&path);
    open().or_else(|_| {
        // Another process may get there first, and then its file serves.
        let _ = folder.create(&path)?.persist_noclobber(&path);
        open()
    })
}

fn lock(mut file: File) -> io::Result<Flock<File>> {
    for _ in 0..LOCK_ATTEMPTS {
        match Flock::lock(file, FlockArg::LockExclusiveNonblock) {
            Ok(locked) => return Ok(locked),
            Err((unlocked, nix::Error::EWOULDBLOCK)) => file = unlocked,
            Err((_, error)) => return Err(error.into()),
        }
        thread::sleep(Duration::from_millis(1));
    }
    Err(io::ErrorKind::TimedOut.into())
}
