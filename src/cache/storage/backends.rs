//! Reads and writes entries, locally and on the server. A fault is counted and taken as a miss, so that it never
//! fails a build.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use once_cell::sync::OnceCell;
use tracing::debug;

use super::{
    entry::{self, Stored},
    local::LocalStorage,
    remote::Remote,
    statistics::{self, Counts},
    uploads::Uploads,
};
use crate::{
    cache::{
        counter::{self, Counter},
        key::Digest,
    },
    config::CacheSettings,
    sys::host::Host,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Local,
    Remote,
}

pub struct Storage<'a> {
    settings: &'a CacheSettings,
    host: &'a Host,
    local: LocalStorage,
    /// The client is set up on first use, so that a local hit pays nothing for it.
    remote: OnceCell<Option<Arc<Remote>>>,
    uploads: OnceCell<Option<Uploads>>,
    counts: Mutex<Counts>,
    /// The keys of the entries that this command has read or written.
    used: Mutex<Vec<Digest>>,
}

impl<'a> Storage<'a> {
    pub fn open(settings: &'a CacheSettings, host: &'a Host) -> Option<Self> {
        let local = LocalStorage::new(settings.dir.as_ref()?);
        Some(Self {
            settings,
            host,
            local,
            remote: OnceCell::new(),
            uploads: OnceCell::new(),
            counts: Mutex::default(),
            used: Mutex::default(),
        })
    }

    pub fn count(&self, counter: Counter) {
        debug!("cache: {}", counter.name);
        self.add(counter.name, 1);
    }

    fn add(&self, name: &str, amount: u64) {
        statistics::add(&mut self.counts.lock().unwrap(), name, amount);
    }

    fn remote(&self) -> Option<&Arc<Remote>> {
        self.remote.get_or_init(|| Remote::new(self.settings, self.host).map(Arc::new)).as_ref()
    }

    fn upload(&self, key: &Digest, entry: Vec<u8>) {
        if let Some(uploads) = self.uploads.get_or_init(|| Uploads::start(self.remote()?.clone())) {
            uploads.add(*key, entry);
        }
    }

    pub fn get_from<T: Stored>(&self, backend: Backend, key: &Digest) -> Option<(T, Vec<u8>)> {
        let decoded = match backend {
            Backend::Local => {
                let mut file = self.local.open(key).ok()?;
                let decoded = file.read().ok().and_then(|entry| entry::decode(key, entry));
                if decoded.is_some() && !self.settings.read_only {
                    file.touch();
                }
                decoded
            }
            Backend::Remote => {
                let entry = self.remote()?.get(key).map_err(|failure| self.count(failure)).ok()??;
                self.count(counter::DOWNLOADED);
                entry::decode(key, entry)
            }
        };
        match decoded {
            Some(_) => self.used.lock().unwrap().push(*key),
            None => self.count(counter::DAMAGED),
        }
        decoded
    }

    /// Looks in the cache directory and then on the server, and keeps a copy of what the server had.
    pub fn get<T: Stored>(&self, key: &Digest) -> Option<(T, Vec<u8>)> {
        self.get_from(Backend::Local, key).or_else(|| {
            let (value, bytes) = self.get_from(Backend::Remote, key)?;
            self.put_in(Backend::Local, key, &value, &bytes);
            Some((value, bytes))
        })
    }

    pub fn may_write(&self, backend: Backend) -> bool {
        !self.settings.read_only
            && (backend == Backend::Local || self.settings.remote_write && self.settings.remote_url.is_some())
    }

    pub fn put_in(&self, backend: Backend, key: &Digest, value: &impl Stored, bytes: &[u8]) {
        if !self.may_write(backend) {
            return;
        }
        self.used.lock().unwrap().push(*key);
        let Some(encoded) = entry::encode(key, value, bytes) else {
            return self.count(counter::WRITE_FAILED);
        };
        match backend {
            Backend::Local => match self.local.write(key, &encoded) {
                Ok(growth) => self.add(statistics::BYTES, growth),
                Err(error) => {
                    debug!("cache: cannot write an entry: {error}");
                    self.count(counter::WRITE_FAILED);
                }
            },
            Backend::Remote => self.upload(key, encoded),
        }
    }

    pub fn put(&self, key: &Digest, value: &impl Stored, bytes: &[u8]) {
        self.put_in(Backend::Local, key, value, bytes);
        self.put_in(Backend::Remote, key, value, bytes);
    }

    /// Removes every entry that this command has used. Returns false if the cache is read-only.
    pub fn drop_used(&self) -> bool {
        let used: BTreeSet<_> =
            self.used.lock().unwrap().drain(..).filter(|_| !self.settings.read_only).collect();
        for key in &used {
            _ = self.local.remove(key);
            if self.settings.remote_write {
                // A server need not allow DELETE, so the entry is overwritten with bytes that read as a miss.
                self.upload(key, b"dropped".into());
            }
        }
        !self.settings.read_only
    }

    /// Finishes the uploads, saves the counts, and evicts entries if the cache directory has outgrown its limit.
    pub fn close(mut self) {
        self.uploads
            .take()
            .flatten()
            .into_iter()
            .flat_map(Uploads::finish)
            .for_each(|counter| self.count(counter));
        if !self.settings.read_only {
            settle(&self.local, &self.counts.into_inner().unwrap(), self.settings.size_limit());
        }
    }
}

/// Adds this command's counts to the statistics file, and evicts entries if that shows the need.
fn settle(local: &LocalStorage, added: &Counts, limit: u64) {
    // Eviction leaves room to spare, so that the next compile does not walk the directory again.
    let goal = limit - limit / 10;
    let walk = statistics::update(local, |counts| {
        added.iter().for_each(|(name, amount)| statistics::add(counts, name, *amount));
        let bytes = counts.entry(statistics::BYTES.to_owned()).or_default();
        let is_over = *bytes > limit;
        if is_over {
            // Lowering the count now claims the eviction, so that other processes do not start it too.
            *bytes = goal;
        }
        (statistics::claim_recount(local) || is_over).then_some((*bytes, if is_over { goal } else { limit }))
    });
    let is_counted = match walk {
        Ok(None) => true,
        Ok(Some((estimate, size))) => {
            let (removed, left) = local.evict_to(size);
            let correct = |counts: &mut Counts| {
                // What other processes have added during the walk stays counted.
                let bytes = counts.entry(statistics::BYTES.to_owned()).or_default();
                *bytes = bytes.saturating_sub(estimate).saturating_add(left.bytes);
                statistics::add(counts, counter::EVICTED.name, removed.entries);
            };
            statistics::update(local, correct).is_ok()
        }
        Err(error) => {
            debug!("cache: cannot update the statistics: {error}");
            !added.contains_key(statistics::BYTES)
        }
    };
    if !is_counted {
        statistics::request_recount(local);
    }
}
