//! Where entries are kept. A fault here is counted and otherwise is a miss: it never fails a build.

mod entry;
mod folder;
pub mod ledger;
mod remote;

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

pub use entry::MAX_SIZE;
pub use folder::{Folder, Usage, temporary_for};
use ledger::Counts;
use once_cell::sync::OnceCell;
use remote::{Fault, Remote};
use serde::{Serialize, de::DeserializeOwned};
use tracing::debug;

use super::{
    counter::{self, Counter},
    key::Digest,
};
use crate::config::CacheSettings;

/// How long all builds leave a server alone after it has failed to answer.
const OUTAGE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Local,
    Remote,
}

pub struct Store<'a> {
    settings: &'a CacheSettings,
    folder: Folder,
    remote: Option<Remote<'a>>,
    remote_is_down: OnceCell<AtomicBool>,
    counts: Mutex<Counts>,
}

impl<'a> Store<'a> {
    pub fn open(settings: &'a CacheSettings) -> Option<Self> {
        Some(Self {
            settings,
            folder: Folder::new(settings.dir.as_ref()?),
            remote: Remote::new(settings),
            remote_is_down: OnceCell::new(),
            counts: Mutex::default(),
        })
    }

    pub fn count(&self, counter: Counter) {
        debug!("cache: {}", counter.name);
        self.add(counter.name, 1);
    }

    fn add(&self, name: &str, amount: u64) {
        *self.counts.lock().unwrap().entry(name.to_owned()).or_default() += amount;
    }

    pub fn get_from<T: DeserializeOwned>(&self, place: Place, key: &Digest) -> Option<(T, Vec<u8>)> {
        let stored = match place {
            Place::Local => self.folder.read(key, !self.settings.read_only)?,
            Place::Remote => {
                let stored = self.ask_remote(|remote| remote.get(key))??;
                self.count(counter::DOWNLOADED);
                stored
            }
        };
        let decoded = entry::decode(key, stored);
        if decoded.is_none() {
            self.count(counter::DAMAGED);
        }
        decoded
    }

    /// Looks in the folder and then on the server, and keeps a copy of what the server had.
    pub fn get<T: DeserializeOwned + Serialize>(&self, key: &Digest) -> Option<(T, Vec<u8>)> {
        self.get_from(Place::Local, key).or_else(|| {
            let (value, bytes) = self.get_from(Place::Remote, key)?;
            self.put_in(Place::Local, key, &value, &bytes);
            Some((value, bytes))
        })
    }

    pub fn put_in(&self, place: Place, key: &Digest, value: &impl Serialize, bytes: &[u8]) {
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
                if self.ask_remote(|remote| remote.put(key, &encoded)).is_some() {
                    self.count(counter::UPLOADED);
                }
            }
        }
    }

    pub fn put(&self, key: &Digest, value: &impl Serialize, bytes: &[u8]) {
        self.put_in(Place::Local, key, value, bytes);
        self.put_in(Place::Remote, key, value, bytes);
    }

    fn ask_remote<T>(&self, request: impl FnOnce(&Remote) -> Result<T, Fault>) -> Option<T> {
        let remote = self.remote.as_ref()?;
        let is_down = self.remote_is_down.get_or_init(|| {
            let failed = self.get_from::<SystemTime>(Place::Local, &remote.name());
            failed.is_some_and(|(time, _)| time.elapsed().is_ok_and(|age| age < OUTAGE)).into()
        });
        if is_down.load(Relaxed) {
            return None;
        }
        remote
            .ask(request)
            .inspect_err(|fault| {
                debug!("cache: remote store: {fault:?}");
                if let Fault::Status(_) = fault {
                    return self.count(counter::REMOTE_REFUSED);
                }
                self.count(counter::REMOTE_UNREACHABLE);
                is_down.store(true, Relaxed);
                self.put_in(Place::Local, &remote.name(), &SystemTime::now(), &[]);
            })
            .ok()
    }

    /// Saves the counts, and evicts entries if the folder has outgrown its limit.
    pub fn close(self) {
        if self.settings.read_only {
            return;
        }
        let limit = self.settings.size_limit();
        // Room to spare, so that the next compile does not walk the folder again.
        let goal = limit - limit / 10;
        let added = self.counts.into_inner().unwrap();
        let is_over = ledger::update(&self.folder, |counts| {
            for (name, amount) in added {
                let count = counts.entry(name).or_default();
                *count = count.saturating_add(amount);
            }
            let bytes = counts.entry(ledger::BYTES.to_owned()).or_default();
            let is_over = *bytes > limit;
            if is_over {
                // Claims the work, so that other processes do not start it too.
                *bytes = goal;
            }
            is_over
        });
        if is_over.unwrap_or(false) {
            let (removed, left) = self.folder.shrink_to(goal);
            let _ = ledger::update(&self.folder, |counts| {
                let bytes = counts.entry(ledger::BYTES.to_owned()).or_default();
                *bytes = bytes.saturating_sub(goal) + left.bytes;
                *counts.entry(counter::EVICTED.name.to_owned()).or_default() += removed.entries;
            });
        }
    }
}
