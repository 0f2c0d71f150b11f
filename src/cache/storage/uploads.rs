//! Sends entries to the server while the compile goes on.

use std::{
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use super::remote::Remote;
use crate::cache::{
    counter::{self, Counter},
    key::Digest,
};

/// A compile waits only once this many entries are queued, which bounds the memory that they take.
const MAX_QUEUED: usize = 32;

/// One thread sends the entries in order, so that no entry arrives before the output that it refers to.
pub struct Uploads {
    queue: mpsc::SyncSender<(Digest, Vec<u8>)>,
    sender: JoinHandle<Vec<Counter>>,
}

impl Uploads {
    pub fn start(remote: Arc<Remote>) -> Option<Self> {
        let (queue, entries) = mpsc::sync_channel::<(Digest, Vec<u8>)>(MAX_QUEUED);
        let send = move |(key, entry): (Digest, Vec<u8>)| {
            remote.put(&key, &entry).err().unwrap_or(counter::UPLOADED)
        };
        let sender = thread::Builder::new().spawn(move || entries.into_iter().map(send).collect()).ok()?;
        Some(Self { queue, sender })
    }

    pub fn add(&self, key: Digest, entry: Vec<u8>) {
        _ = self.queue.send((key, entry));
    }

    /// Waits for the entries that are still queued, and returns how each upload has gone.
    pub fn finish(self) -> Vec<Counter> {
        drop(self.queue);
        self.sender.join().unwrap_or_default()
    }
}
