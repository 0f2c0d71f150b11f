//! The store's recent faults, in a file that all of one user's builds share and no other user can read.

use std::{
    sync::Mutex,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::{fault::Kind, state_dir::StateDir};
use crate::{
    cache::{
        key::Digest,
        store::{
            dir::{Access, Dir},
            root,
            state_file::{State, StateFile},
        },
    },
    config::CacheSettings,
    sys::host::Host,
};

/// How long builds leave the store alone after a fault.
const PAUSE: Duration = Duration::from_secs(60);
/// A fault is reported again only after it has not been seen for this long.
const MEMORY: Duration = Duration::from_secs(3600);
const MAX_RECORDS: usize = 100;
const FILE: &str = "remote-faults-v1";

pub struct FaultLog {
    /// A digest of the settings, secrets included. It is never written.
    setup: Digest,
    /// The first that can be written takes the records.
    places: Vec<StateDir>,
    /// This process's own faults, for when no place can be written.
    own: Mutex<Vec<Kind>>,
}

#[derive(Serialize, Deserialize)]
struct Records {
    salt: Digest,
    faults: Vec<Record>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// Two bytes tell a user's few setups apart, and are too few to confirm a guess at a secret.
    setup: [u8; 2],
    kind: Kind,
    seen: SystemTime,
}

impl FaultLog {
    pub fn new(setup: Digest, settings: &CacheSettings, host: &Host) -> Self {
        Self { setup, places: StateDir::candidates(settings, host), own: Mutex::default() }
    }

    /// The kinds of fault that any build has met within the pause.
    pub fn recent(&self) -> Vec<Kind> {
        let mut kinds = self.own.lock().unwrap().clone();
        for records in self.places.iter().filter_map(|place| file(place.open()?).read::<Records>()) {
            let setup = records.fingerprint(&self.setup);
            let recent = records.faults.iter().filter(|fault| fault.setup == setup && fault.is_within(PAUSE));
            kinds.extend(recent.map(|fault| fault.kind));
        }
        kinds
    }

    /// Notes a fault, and returns whether it is news. Of processes that meet it together, one gets `true`.
    pub fn record(&self, kind: Kind) -> bool {
        if self.recent().contains(&kind) {
            return false;
        }
        // Holding the lock to the end keeps this process's other threads from reporting the fault too.
        let mut own = self.own.lock().unwrap();
        let record_in = |place: &StateDir| {
            file(place.create()?).update(Records::new, |records| records.add(&self.setup, kind)).ok()
        };
        let is_news = !own.contains(&kind) && self.places.iter().find_map(record_in).unwrap_or(true);
        own.push(kind);
        is_news
    }
}

fn file(dir: Dir) -> StateFile {
    StateFile { dir, name: root::personal(FILE), access: Access::Exactly(0o600), is_personal: true }
}

impl Records {
    fn new() -> Self {
        let mut salt = Digest::default();
        // Without a salt the fingerprints still work.
        _ = getrandom::fill(&mut salt);
        Self { salt, faults: Vec::new() }
    }

    fn fingerprint(&self, setup: &Digest) -> [u8; 2] {
        let [first, second, ..] = *blake3::keyed_hash(&self.salt, setup).as_bytes();
        [first, second]
    }

    /// Returns whether the fault is new.
    fn add(&mut self, setup: &Digest, kind: Kind) -> bool {
        let setup = self.fingerprint(setup);
        self.faults.retain(|fault| fault.is_within(MEMORY));
        let known = self.faults.extract_if(.., |fault| (fault.setup, fault.kind) == (setup, kind)).count();
        self.faults.insert(0, Record { setup, kind, seen: SystemTime::now() });
        self.faults.truncate(MAX_RECORDS);
        known == 0
    }
}

impl Record {
    /// A time in the future, as after the clock was set back, must not prolong a pause.
    fn is_within(&self, period: Duration) -> bool {
        self.seen.elapsed().is_ok_and(|age| age < period)
    }
}

impl State for Records {
    fn parse(content: &[u8]) -> Option<Self> {
        serde_json::from_slice(content).ok()
    }

    fn print(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }
}
