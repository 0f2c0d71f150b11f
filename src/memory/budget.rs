//! What one call knows of the memory that its processes will need, and may have.

use std::{
    collections::BTreeMap,
    sync::{Mutex, OnceLock},
    time::Duration,
};

use super::{
    free::Pools,
    history::History,
    ledger,
    queue::{Queue, Work},
};
use crate::sys::{host::Host, workers};

/// This is one less than the need of a process that asks to run alone, so such a process runs alone even with no limit.
const NO_LIMIT: u64 = u64::MAX - 1;

pub struct Budget<'a> {
    pub(super) host: &'a Host,
    /// The value of `memory_limit`. Without one, the limit is what is free.
    pub configured: Option<u64>,
    /// Names what the call builds, in the same way in any directory.
    subject: Vec<u8>,
    pub(super) rank: Duration,
    pub(super) cores: usize,
    pools: OnceLock<Pools>,
    history: Option<History>,
    /// The largest peak in this call for each name under which the history has it.
    peaks: Mutex<BTreeMap<Vec<u8>, u64>>,
}

/// A process that is about to start.
#[derive(Clone, Copy)]
pub struct Demand<'a> {
    pub work: Work,
    pub processor: Option<&'a str>,
    /// An earlier attempt has shown that the process needs this many bytes. With `u64::MAX` it runs alone.
    pub at_least: u64,
    /// Whether the process can be ended and started again with nothing lost but time.
    pub may_restart: bool,
    /// If this is set, the process starts only while fewer compiles than this run on the machine.
    pub max_compiles: Option<usize>,
}

impl<'a> Budget<'a> {
    pub fn new(configured: Option<u64>, subject: Vec<u8>, host: &'a Host) -> Self {
        Self {
            host,
            configured,
            subject,
            rank: ledger::now(),
            cores: workers::cores(),
            pools: OnceLock::new(),
            history: History::open(host),
            peaks: Mutex::default(),
        }
    }

    /// The free memory in bytes, less a reserve. It is `None` if the system does not say.
    pub fn free(&self) -> Option<i64> {
        self.pools.get_or_init(|| Pools::find(self.host)).free()
    }

    pub(super) fn limit(&self, queue: &mut Queue) -> u64 {
        self.configured
            .map(|limit| if limit == 0 { NO_LIMIT } else { limit })
            .or_else(|| Some(queue.limit_with(self.free()?)))
            .unwrap_or(NO_LIMIT)
    }

    /// The expected peak, from the last run for the same target, or else for any target. That run may have been in this
    /// call.
    pub(super) fn expected(&self, demand: &Demand) -> Option<u64> {
        let peaks = self.peaks.lock().unwrap();
        let known = |name: &Vec<u8>| peaks.get(name).copied().or_else(|| self.history.as_ref()?.peak(name));
        self.names(demand).iter().find_map(known)
    }

    pub(super) fn learn(&self, demand: &Demand, peak: u64) {
        let mut peaks = self.peaks.lock().unwrap();
        for name in self.names(demand) {
            let largest = peaks.get(&name).map_or(peak, |earlier| peak.max(*earlier));
            self.history.iter().for_each(|history| history.record(&name, largest));
            peaks.insert(name, largest);
        }
    }

    fn names(&self, demand: &Demand) -> [Vec<u8>; 2] {
        [demand.processor.unwrap_or("host"), "any"]
            .map(|target| [&self.subject, &[0, demand.work as u8][..], target.as_bytes()].concat())
    }
}
