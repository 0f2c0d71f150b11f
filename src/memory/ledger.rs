//! The file that holds the queue, and the way in which its users learn of each other.
//!
//! The owner of a ticket locks the byte of this file that has the ticket's number. The kernel drops that lock however the
//! process ends, and no process ID is needed, which a sandbox would change.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    os::{
        fd::{AsFd, BorrowedFd},
        unix::fs::FileExt,
    },
    thread,
    time::Duration,
};

use nix::{
    fcntl::{FcntlArg, Flock, FlockArg, fcntl},
    libc,
    poll::{PollFd, PollFlags, poll},
    time::ClockId,
};

use super::queue::Queue;
use crate::sys::{dir::Dir, host::Host, state_dir};

const FILE: &str = "memory-ledger-v1";
/// Attempts are a millisecond apart. A process that was stopped while it held the lock must not stall every build.
const LOCK_ATTEMPTS: u32 = 3000;

/// One ticket's hold on the ledger.
pub struct Ledger {
    dir: Dir,
    file: File,
    pub id: u64,
    /// The FIFO through which others wake this ticket. It is made only if the ticket has to wait.
    bell: Option<File>,
}

/// The time by a clock that all processes share, and that nobody sets.
pub fn now() -> Duration {
    ClockId::CLOCK_MONOTONIC.now().map(Into::into).unwrap_or_default()
}

impl Ledger {
    pub fn join(host: &Host) -> Option<Self> {
        state_dir::all_in(state_dir::SHARED_WITH_SANDBOXES, host).find_map(|dir| {
            let (file, id) = (dir.ensure_file(FILE).ok()?, getrandom::u64().ok()? >> 2);
            fcntl(&file, FcntlArg::F_OFD_SETLK(&byte(id))).ok()?;
            Some(Self { dir, file, id, bell: None })
        })
    }

    /// Changes the queue, from which dead processes are gone. Then wakes those that may start, and one that has
    /// become the first in line.
    pub fn update<T>(&self, cores: usize, change: impl FnOnce(&mut Queue) -> T) -> io::Result<T> {
        let (mut file, mut content) = (self.lock()?, Vec::new());
        file.rewind()?;
        file.read_to_end(&mut content)?;
        // If a writer was killed halfway, the queue starts anew. Each owner puts its ticket back when it next looks.
        let mut queue = decode(&content).unwrap_or_default();
        queue.advance_to(now());
        let first_in_line = |queue: &Queue| queue.waiting().next().map(|ticket| ticket.id);
        let earlier_first = first_in_line(&queue);
        let holders = queue.tickets.iter().filter(|it| it.used.is_some() || queue.is_stopped(it));
        self.drop_dead(holders.map(|ticket| ticket.id).collect(), &mut queue);
        while self.drop_dead(queue.may_start(cores), &mut queue) {}
        let answer = change(&mut queue);
        let body = postcard::to_stdvec(&queue).map_err(io::Error::other)?;
        file.write_all_at(&[blake3::hash(&body).as_bytes(), &body[..]].concat(), 0)?;
        if blake3::OUT_LEN + body.len() < content.len() {
            file.set_len((blake3::OUT_LEN + body.len()) as u64)?;
        }
        drop(file);
        let new_first = first_in_line(&queue).filter(|id| Some(*id) != earlier_first);
        for id in queue.may_start(cores).into_iter().chain(new_first).filter(|id| *id != self.id) {
            _ = self.dir.open_fifo(&bell_name(id)).and_then(|mut bell| bell.write(&[0]));
        }
        Ok(answer)
    }

    /// Sleeps until another process wakes this ticket, `alarm` can be read, or the time is up. The first call only
    /// makes the FIFO and returns, since an attempt to wake the ticket may have come before the FIFO was there.
    pub fn sleep(&mut self, alarm: Option<BorrowedFd>, milliseconds: u16) -> io::Result<()> {
        let Some(bell) = &mut self.bell else {
            self.bell = Some(self.dir.create_fifo(&bell_name(self.id))?);
            return Ok(());
        };
        let descriptors = [bell.as_fd()].into_iter().chain(alarm);
        _ = poll(
            &mut descriptors.map(|it| PollFd::new(it, PollFlags::POLLIN)).collect::<Vec<_>>(),
            milliseconds,
        );
        _ = bell.read(&mut [0; 4096]);
        Ok(())
    }

    pub fn remove_bell(&mut self) {
        if self.bell.take().is_some() {
            _ = self.dir.remove(&bell_name(self.id));
        }
    }

    fn lock(&self) -> io::Result<Flock<File>> {
        for _ in 0..LOCK_ATTEMPTS {
            match Flock::lock(self.file.try_clone()?, FlockArg::LockExclusiveNonblock) {
                Err((_, nix::Error::EWOULDBLOCK)) => thread::sleep(Duration::from_millis(1)),
                locked => return locked.map_err(|(_, error)| error.into()),
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }

    /// Returns whether any of these tickets had lost its owner.
    fn drop_dead(&self, mut ids: Vec<u64>, queue: &mut Queue) -> bool {
        ids.retain(|id| {
            let mut lock = byte(*id);
            let is_asked = *id != self.id && fcntl(&self.file, FcntlArg::F_OFD_GETLK(&mut lock)).is_ok();
            is_asked && i32::from(lock.l_type) == libc::F_UNLCK
        });
        for id in &ids {
            queue.remove(*id);
            _ = self.dir.remove(&bell_name(*id));
        }
        !ids.is_empty()
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.remove_bell();
    }
}

fn decode(content: &[u8]) -> Option<Queue> {
    let (checksum, body) = content.split_first_chunk()?;
    postcard::from_bytes(body).ok().filter(|_| blake3::hash(body) == *checksum)
}

fn bell_name(id: u64) -> String {
    format!("waiting-{id:x}")
}

fn byte(id: u64) -> libc::flock {
    libc::flock { l_type: libc::F_WRLCK as _, l_whence: 0, l_start: id as _, l_len: 1, l_pid: 0 }
}
