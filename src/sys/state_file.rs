//! A small file that many processes change in place, under a lock.
//!
//! A rename for each change would cost more than the rest of a cache hit. Writing in place is safe only if the
//! name is no hard link to some other file, so a file is written only if it has one link and rocwrap's content.

use std::{
    fs::File,
    io::{self, ErrorKind, Read},
    os::unix::fs::FileExt,
    thread,
    time::Duration,
};

use nix::{
    fcntl::{Flock, FlockArg, OFlag},
    unistd::geteuid,
};

use super::dir::{self, Access, Dir};

const MAX_SIZE: u64 = 64 << 10;
/// Attempts are a millisecond apart. A process that was stopped while it held the lock must not stall every build.
const ATTEMPTS: u32 = 500;
/// A new file is empty until its maker has set its mode and taken the lock. It gets this many attempts for that.
const ATTEMPTS_WHILE_NEW: u32 = 20;

pub trait State: Sized {
    /// Returns `None` for content that rocwrap has not written.
    fn parse(content: &[u8]) -> Option<Self>;
    fn print(&self) -> Vec<u8>;
}

pub struct StateFile {
    pub dir: Dir,
    pub name: String,
    pub access: Access,
    /// Whether a file that belongs to another user is refused.
    pub is_personal: bool,
}

/// Returns `NAME.UID`, the name of this user's own file in a directory that several users share.
pub fn personal_name(name: &str) -> String {
    format!("{name}.{}", geteuid())
}

impl StateFile {
    /// Takes no lock, so that a reader never waits.
    pub fn read<S: State>(&self) -> Option<S> {
        S::parse(&content(&self.open(OFlag::O_RDONLY).ok()?).ok()?)
    }

    /// Changes the state, which starts as `initial` if the file is missing or has to be replaced.
    pub fn update<S: State, T>(
        &self,
        initial: impl FnOnce() -> S,
        change: impl FnOnce(&mut S) -> T,
    ) -> io::Result<T> {
        let (file, found) = self.lock()?;
        let (mut state, old_length) = found.unwrap_or_else(|| (initial(), 0));
        let answer = change(&mut state);
        let content = state.print();
        file.write_all_at(&content, 0)?;
        if content.len() < old_length {
            file.set_len(content.len() as u64)?;
        }
        Ok(answer)
    }

    fn open(&self, flags: OFlag) -> io::Result<File> {
        let (file, status) = self.dir.open_file(&self.name, flags)?;
        let is_foreign = status.st_nlink != 1 || self.is_personal && !dir::is_mine(&status);
        if is_foreign { Err(ErrorKind::InvalidData.into()) } else { Ok(file) }
    }

    fn lock<S: State>(&self) -> io::Result<Locked<S>> {
        let mut attempts_while_new = 0;
        for _ in 0..ATTEMPTS {
            let error = match self.try_lock() {
                Ok(locked) => return Ok(locked),
                Err(error) => error,
            };
            match error.kind() {
                ErrorKind::WouldBlock | ErrorKind::AlreadyExists => {}
                ErrorKind::UnexpectedEof | ErrorKind::PermissionDenied
                    if attempts_while_new < ATTEMPTS_WHILE_NEW
                        && self.dir.status(&self.name).is_ok_and(|status| status.st_size == 0) =>
                {
                    attempts_while_new += 1
                }
                ErrorKind::UnexpectedEof | ErrorKind::InvalidData => self.dir.vacate(&self.name)?,
                _ => return Err(error),
            }
            thread::sleep(Duration::from_millis(1));
        }
        Err(ErrorKind::TimedOut.into())
    }

    /// Fails with `UnexpectedEof` for an empty file, and with `InvalidData` for one that is not rocwrap's.
    fn try_lock<S: State>(&self) -> io::Result<Locked<S>> {
        let lock = |file| Flock::lock(file, FlockArg::LockExclusiveNonblock).map_err(|(_, error)| error);
        let file = match self.open(OFlag::O_RDWR) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok((lock(self.dir.create(&self.name, self.access)?)?, None));
            }
            opened => lock(opened?)?,
        };
        let content = content(&file)?;
        let flaw = if content.is_empty() { ErrorKind::UnexpectedEof } else { ErrorKind::InvalidData };
        Ok((file, Some((S::parse(&content).ok_or(flaw)?, content.len()))))
    }
}

/// The file, with its state and length unless it is new.
type Locked<S> = (Flock<File>, Option<(S, usize)>);

fn content(file: &File) -> io::Result<Vec<u8>> {
    let mut content = Vec::with_capacity(2048);
    file.take(MAX_SIZE + 1).read_to_end(&mut content)?;
    if content.len() as u64 > MAX_SIZE { Err(ErrorKind::InvalidData.into()) } else { Ok(content) }
}
