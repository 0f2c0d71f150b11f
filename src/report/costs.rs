//! Sums the jobs by target, and works out what other lists of targets would have cost.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use serde::Serialize;

use crate::{
    target::Target,
    trace::format::{How, Job, JobKind},
};

/// Times are processor seconds.
#[derive(Default)]
pub struct Costs {
    pub targets: IndexMap<String, TargetCost>,
    pub generic: BTreeMap<&'static str, GenericSaving>,
    pub host: f64,
    /// The commands that clang's driver has run whole.
    pub bypassed: f64,
    pub shared: Reuse,
    pub cached: Reuse,
    pub wait_for_memory: f64,
    pub restarts: u64,
    pub workers: BTreeMap<String, WorkerCost>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct WorkerCost {
    pub jobs: u64,
    pub seconds: f64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
}

#[derive(Default)]
pub struct TargetCost {
    pub seconds: f64,
    pub dropping_saves: f64,
    sizes: Sizes,
    generic: Option<&'static str>,
}

#[derive(Default)]
pub struct GenericSaving {
    pub seconds: f64,
    sizes: Sizes,
}

#[derive(Clone, Copy, Default)]
struct Sizes {
    code: f64,
    bitcode: f64,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Reuse {
    pub jobs: u64,
    pub saved_seconds: f64,
}

/// One call's jobs of one kind for one target.
#[derive(Default)]
struct Share {
    seconds: f64,
    /// What they would have taken with no cache.
    uncached_seconds: f64,
    bytes: f64,
    is_shared: bool,
    donor: Option<usize>,
}

pub fn seconds(microseconds: u64) -> f64 {
    microseconds as f64 / 1e6
}

/// Here and in the cluster together.
fn spent(job: &Job) -> f64 {
    seconds(job.cpu) + seconds(job.remote)
}

impl Sizes {
    fn add(&mut self, kind: JobKind, bytes: f64) {
        *(if kind == JobKind::Link { &mut self.code } else { &mut self.bitcode }) += bytes;
    }

    /// The bitcode of `-fgpu-rdc` objects is in the result only if no link has made code of it.
    fn in_result(self) -> u64 {
        (if self.code > 0.0 { self.code } else { self.bitcode }) as u64
    }
}

impl TargetCost {
    pub fn bytes(&self) -> u64 {
        self.sizes.in_result()
    }
}

impl GenericSaving {
    pub fn bytes(&self) -> u64 {
        self.sizes.in_result()
    }
}

impl Costs {
    /// Takes the jobs of one call.
    pub fn add(&mut self, jobs: &[Job]) {
        for job in jobs {
            self.wait_for_memory += seconds(job.wait);
            self.restarts += u64::from(job.restarts);
            if job.how == How::Cached && job.kind != JobKind::Bundle {
                self.cached.jobs += 1;
                self.cached.saved_seconds += (seconds(job.cost) - spent(job)).max(0.0);
            }
            if !job.worker.is_empty() {
                let worker = self.workers.entry(job.worker.to_string()).or_default();
                (worker.jobs, worker.seconds) = (worker.jobs + 1, worker.seconds + seconds(job.remote));
                worker.bytes_sent = worker.bytes_sent.saturating_add(job.sent);
                worker.bytes_received = worker.bytes_received.saturating_add(job.received);
            }
            match job.kind {
                JobKind::Pass if job.target.is_empty() => self.host += spent(job),
                JobKind::Command => self.bypassed += seconds(job.cpu),
                _ => {}
            }
        }
        for kind in [JobKind::Pass, JobKind::Link] {
            let mut shares = BTreeMap::<usize, Share>::new();
            for job in jobs.iter().filter(|job| job.kind == kind && !job.target.is_empty()) {
                let share = shares.entry(self.index_of(&job.target)).or_default();
                share.seconds += spent(job);
                share.uncached_seconds += spent(job).max(seconds(job.cost));
                share.bytes += job.bytes as f64;
                share.is_shared |= job.how == How::Shared;
                share.donor = self.targets.get_index_of(&*job.donor).filter(|_| share.is_shared);
            }
            self.add_shares(kind, &shares);
            self.add_generic(kind, &shares);
        }
    }

    fn index_of(&mut self, target: &str) -> usize {
        self.targets.get_index_of(target).unwrap_or_else(|| {
            let cost = TargetCost { generic: Target::bare(target).generic(), ..TargetCost::default() };
            self.targets.insert_full(target.to_owned(), cost).0
        })
    }

    /// Work that others have taken over does not go away with its target. One of them would do it, and so dropping a
    /// donor saves only what that one has cost. The same holds among those that have one donor.
    fn add_shares(&mut self, kind: JobKind, shares: &BTreeMap<usize, Share>) {
        let mut cheapest_follower = HashMap::new();
        for (donor, share) in shares.values().filter_map(|share| Some((share.donor?, share))) {
            let least = cheapest_follower.entry(donor).or_insert(f64::MAX);
            *least = share.seconds.min(*least);
        }
        for (index, share) in shares {
            let least = cheapest_follower.get(index).or_else(|| cheapest_follower.get(&share.donor?));
            let cost = &mut self.targets[*index];
            cost.seconds += share.seconds;
            cost.dropping_saves += least.map_or(share.seconds, |least| least.min(share.seconds));
            cost.sizes.add(kind, share.bytes);
            if share.is_shared {
                // A donor may have a donor, but there are only three stages to share.
                let donors = std::iter::successors(Some(share), |share| shares.get(&share.donor?)).take(4);
                self.shared.jobs += 1;
                self.shared.saved_seconds +=
                    donors.fold(0.0, |most, it| it.uncached_seconds.max(most)) - share.seconds;
            }
        }
    }

    /// A generic target is taken to cost as much as the dearest of those that it replaces.
    fn add_generic(&mut self, kind: JobKind, shares: &BTreeMap<usize, Share>) {
        let mut dearest = BTreeMap::new();
        for (index, share) in shares.iter().filter(|_| shares.len() > 1) {
            let Some(generic) = self.targets[*index].generic else { continue };
            let Some((seconds, bytes)) = dearest.get_mut(generic) else {
                dearest.insert(generic, (share.seconds, share.bytes));
                continue;
            };
            let saving = self.generic.entry(generic).or_default();
            saving.seconds += share.seconds.min(*seconds);
            saving.sizes.add(kind, share.bytes.min(*bytes));
            (*seconds, *bytes) = (share.seconds.max(*seconds), share.bytes.max(*bytes));
        }
    }
}
