//! Where entries are kept. A fault here is counted and otherwise is a miss: it never fails a build.

mod dir;
mod entry;
mod eviction;
mod folder;
mod layouts;
pub mod ledger;
pub mod output;
mod remote;
mod root;
mod state_file;

use std::sync::Mutex;

pub use dir::TEMPORARY;
pub use entry::MAX_SIZE;
pub use folder::Folder;
use layouts::Stored;
use ledger::Counts;
use once_cell::sync::OnceCell;
use remote::Remote;
use tracing::debug;

use super::{
    counter::{self, Counter},
    key::Digest,
};
use crate::{config::CacheSettings, sys::host::Host};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Local,
    Remote,
}

pub struct Store<'a> {
    settings: &'a CacheSettings,
    host: &'a Host,
    folder: Folder,
    /// It is set up on first use, so that a local hit pays nothing for it.
    remote: OnceCell<Option<Remote>>,
    counts: Mutex<Counts>,
}

impl<'a> Store<'a> {
    pub fn open(settings: &'a CacheSettings, host: &'a Host) -> Option<Self> {
        let folder = Folder::new(settings.dir.as_ref()?);
        Some(Self { settings, host, folder, remote: OnceCell::new(), counts: Mutex::default() })
    }

    pub fn count(&self, counter: Counter) {
        debug!("cache: {}", counter.name);
        self.add(counter.name, 1);
    }

    fn add(&self, name: &str, amount: u64) {
        ledger::add(&mut self.counts.lock().unwrap(), name, amount);
    }

    fn remote(&self) -> Option<&Remote> {
        self.remote.get_or_init(|| Remote::new(self.settings, self.host)).as_ref()
    }

    pub fn get_from<T: Stored>(&self, place: Place, key: &Digest) -> Option<(T, Vec<u8>)> {
        let decoded = match place {
            Place::Local => {
                let mut file = self.folder.open(key).ok()?;
                let decoded = file.read().ok().and_then(|entry| entry::decode(key, entry));
                if decoded.is_some() && !self.settings.read_only {
                    file.touch();
                }
                decoded
            }
            Place::Remote => {
                let entry = self.remote()?.get(key).map_err(|failure| self.count(failure)).ok()??;
                self.count(counter::DOWNLOADED);
                entry::decode(key, entry)
            }
        };
        if decoded.is_none() {
            self.count(counter::DAMAGED);
        }
        decoded
    }

    /// Looks in the folder and then on the server, and keeps a copy of what the server had.
    pub fn get<T: Stored>(&self, key: &Digest) -> Option<(T, Vec<u8>)> {
        self.get_from(Place::Local, key).or_else(|| {
            let (value, bytes) = self.get_from(Place::Remote, key)?;
            self.put_in(Place::Local, key, &value, &bytes);
            Some((value, bytes))
        })
    }

    pub fn put_in(&self, place: Place, key: &Digest, value: &impl Stored, bytes: &[u8]) {
        if self.settings.read_only || place == Place::Remote && !self.settings.remote_write {
            return;
        }
        let Some(encoded) = entry::encode(key, value, bytes) else {
            return self.count(counter::WRITE_FAILED);
        };
        match place {
            Place::Local => match self.folder.write(key, &encoded) {
                Ok(growth) => self.add(ledger::BYTES, growth),
                Err(error) => {
                    debug!("cache: cannot write an entry: {error}");
                    self.count(counter::WRITE_FAILED);
                }
            },
            Place::Remote => {
                if let Some(remote) = self.remote() {
                    self.count(remote.put(key, &encoded).err().unwrap_or(counter::UPLOADED));
                }
            }
        }
    }

    pub fn put(&self, key: &Digest, value: &impl Stored, bytes: &[u8]) {
        self.put_in(Place::Local, key, value, bytes);
        self.put_in(Place::Remote, key, value, bytes);
    }

    /// Saves the counts, and evicts entries if the folder has outgrown its limit.
    pub fn close(self) {
        if !self.settings.read_only {
            settle(&self.folder, &self.counts.into_inner().unwrap(), self.settings.size_limit());
        }
    }
}

fn settle(folder: &Folder, added: &Counts, limit: u64) {
    // Eviction leaves room to spare, so that the next compile does not walk the folder again.
    let goal = limit - limit / 10;
    let walk = ledger::update(folder, |counts| {
        added.iter().for_each(|(name, amount)| ledger::add(counts, name, *amount));
        let bytes = counts.entry(ledger::BYTES.to_owned()).or_default();
        let is_over = *bytes > limit;
        if is_over {
            // This claims the work, so that other processes do not start it too.
            *bytes = goal;
        }
        (ledger::claim_recount(folder) || is_over).then_some((*bytes, if is_over { goal } else { limit }))
    });
    let is_counted = match walk {
        Ok(None) => true,
        Ok(Some((estimate, size))) => {
            let (removed, left) = folder.evict_to(size);
            let correct = |counts: &mut Counts| {
                // What other processes have added during the walk stays counted.
                let bytes = counts.entry(ledger::BYTES.to_owned()).or_default();
                *bytes = bytes.saturating_sub(estimate).saturating_add(left.bytes);
                ledger::add(counts, counter::EVICTED.name, removed.entries);
            };
            ledger::update(folder, correct).is_ok()
        }
        Err(error) => {
            debug!("cache: cannot update the statistics: {error}");
            !added.contains_key(ledger::BYTES)
        }
    };
    if !is_counted {
        ledger::request_recount(folder);
    }
}
