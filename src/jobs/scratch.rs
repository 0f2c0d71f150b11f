//! The private directory for one compile's temporary files.

use std::{
    env,
    fs::{self, DirEntry, File, Permissions},
    io,
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, PermissionsExt},
    },
    path::Path,
    time::Duration,
};

use nix::{
    fcntl::{Flock, FlockArg},
    unistd::geteuid,
};
use tempfile::TempDir;

const PREFIX: &str = "rocwrap-jobs-";
/// The owner makes this file once it holds the lock, so a directory that has it and is not locked is abandoned.
const LOCKED: &str = "locked";
/// A directory without that file is abandoned at this age.
const UNCLAIMED_FOR: Duration = Duration::from_secs(3600);
/// A sweep reads no more of `TMPDIR` than this, so that a crowded one does not slow every compile.
const MAX_ENTRIES: usize = 20_000;

pub struct Scratch {
    dir: TempDir,
    _lock: Option<Flock<File>>,
}

impl Scratch {
    /// Makes a new directory, and removes those of compiles that were killed before they could clean up.
    pub fn new() -> io::Result<Self> {
        let entries = fs::read_dir(env::temp_dir()).into_iter().flatten().take(MAX_ENTRIES).flatten();
        for entry in entries.filter(|entry| entry.file_name().as_bytes().starts_with(PREFIX.as_bytes())) {
            _ = remove_if_abandoned(&entry);
        }
        // It will hold preprocessed source and IR, which are not for other users to read.
        let dir =
            tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir()?;
        // Where the file system has no locks, a sweep cannot take one either, and so removes nothing.
        let lock = Flock::lock(File::open(&dir)?, FlockArg::LockExclusive).ok();
        File::create(dir.path().join(LOCKED))?;
        Ok(Self { dir, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

fn remove_if_abandoned(entry: &DirEntry) -> io::Result<()> {
    let (path, metadata) = (entry.path(), entry.metadata()?);
    let is_old = metadata.modified()?.elapsed().is_ok_and(|age| age > UNCLAIMED_FOR);
    let is_mine = metadata.is_dir() && metadata.uid() == geteuid().as_raw();
    if is_mine
        && (is_old || path.join(LOCKED).exists())
        && let Ok(_lock) = Flock::lock(File::open(&path)?, FlockArg::LockExclusiveNonblock)
    {
        fs::remove_dir_all(path)?;
    }
    Ok(())
}
