//! A server's recent faults, in a file that all of one user's builds share and no other user can read.

use std::{
    sync::Mutex,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::log_dir::LogDir;
use crate::{
    config::CacheSettings,
    sys::{
        dir::{Access, Dir},
        host::Host,
        state_file::{State, StateFile, personal_name},
    },
};

/// How long builds leave a server alone after a fault.
const PAUSE: Duration = Duration::from_secs(60);
/// A fault is reported again only after it has not been seen for this long.
const MEMORY: Duration = Duration::from_secs(3600);
const MAX_RECORDS: usize = 100;
const FILE: &str = "remote-faults-v1";

/// Each class of fault is reported once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultClass {
    /// The server may come back by itself.
    Outage,
    /// The settings have to change.
    Refusal,
    /// The server takes no uploads, but may still be read.
    UploadRefusal,
    Warning,
}

impl FaultClass {
    pub fn pauses(self, is_upload: bool) -> bool {
        match self {
            Self::Outage | Self::Refusal => true,
            Self::UploadRefusal => is_upload,
            Self::Warning => false,
        }
    }
}

pub struct FaultLog {
    /// A digest of the settings, secrets included. It is never written to a file.
    setup: [u8; 32],
    /// The first of these directories that can be written to takes the records.
    dirs: Vec<LogDir>,
    /// This process's own faults, for when no directory can be written.
    own: Mutex<Vec<FaultClass>>,
}

#[derive(Serialize, Deserialize)]
struct Records {
    salt: [u8; 32],
    faults: Vec<Record>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// The fingerprint of the settings. Two bytes tell a user's few setups apart, and are too few to confirm a guess at
    /// a secret.
    setup: [u8; 2],
    class: FaultClass,
    seen: SystemTime,
}

impl FaultLog {
    pub fn new(setup: [u8; 32], settings: &CacheSettings, host: &Host) -> Self {
        Self { setup, dirs: LogDir::candidates(settings, host), own: Mutex::default() }
    }

    /// The classes of fault that any build has met within the pause.
    pub fn recent(&self) -> Vec<FaultClass> {
        let mut classes = self.own.lock().unwrap().clone();
        for records in self.dirs.iter().filter_map(|dir| file(dir.open()?).read::<Records>()) {
            let setup = records.fingerprint(&self.setup);
            let recent = records.faults.iter().filter(|fault| fault.setup == setup && fault.is_within(PAUSE));
            classes.extend(recent.map(|fault| fault.class));
        }
        classes
    }

    /// Notes a fault, and returns whether it is news. Of processes that meet it together, one gets `true`.
    pub fn record(&self, class: FaultClass) -> bool {
        if self.recent().contains(&class) {
            return false;
        }
        // Holding the lock to the end keeps this process's other threads from reporting the fault too.
        let mut own = self.own.lock().unwrap();
        let record_in = |dir: &LogDir| {
            file(dir.create()?).update(Records::new, |records| records.add(&self.setup, class)).ok()
        };
        let is_news = !own.contains(&class) && self.dirs.iter().find_map(record_in).unwrap_or(true);
        own.push(class);
        is_news
    }
}

fn file(dir: Dir) -> StateFile {
    StateFile { dir, name: personal_name(FILE), access: Access::Exactly(0o600), is_personal: true }
}

impl Records {
    fn new() -> Self {
        let mut salt = [0; 32];
        // If no random bytes can be had, the fingerprints still work with a salt of zeroes.
        _ = getrandom::fill(&mut salt);
        Self { salt, faults: Vec::new() }
    }

    fn fingerprint(&self, setup: &[u8; 32]) -> [u8; 2] {
        let [first, second, ..] = *blake3::keyed_hash(&self.salt, setup).as_bytes();
        [first, second]
    }

    /// Returns whether the fault is new.
    fn add(&mut self, setup: &[u8; 32], class: FaultClass) -> bool {
        let setup = self.fingerprint(setup);
        self.faults.retain(|fault| fault.is_within(MEMORY));
        let known = self.faults.extract_if(.., |fault| (fault.setup, fault.class) == (setup, class)).count();
        self.faults.insert(0, Record { setup, class, seen: SystemTime::now() });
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
