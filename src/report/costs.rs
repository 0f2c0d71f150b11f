//! Sums the jobs by target, and works out what other lists of targets would have cost.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use serde::Serialize;

use crate::{
    target::Target,
    trace::format::{How, Job, JobKind},
};

/// The sums over all jobs of a build. Times are processor seconds.
#[derive(Default)]
pub struct Costs {
    pub targets: IndexMap<String, TargetCost>,
    pub generic: BTreeMap<&'static str, GenericSaving>,
    pub host: f64,
    /// The time of the commands that clang's driver ran whole.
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

/// The sum of one call's jobs of one kind for one target.
#[derive(Default)]
struct TargetWork {
    seconds: f64,
    /// The time that the jobs would have taken with no cache.
    uncached_seconds: f64,
    bytes: f64,
    is_shared: bool,
    /// The target whose work the jobs reused, as an index into `Costs::targets`.
    donor: Option<usize>,
}

pub fn seconds(microseconds: u64) -> f64 {
    microseconds as f64 / 1e6
}

/// Returns the job's time on this machine and in the cluster together.
fn spent(job: &Job) -> f64 {
    seconds(job.cpu) + seconds(job.remote)
}

impl Sizes {
    fn add(&mut self, kind: JobKind, bytes: f64) {
        *(if kind == JobKind::Link { &mut self.code } else { &mut self.bitcode }) += bytes;
    }

    /// Returns the size of the GPU code in what the build delivers. The bitcode of `-fgpu-rdc` objects counts only
    /// if no link has turned it into code.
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
    /// Adds the jobs of one call.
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
            let mut by_target = BTreeMap::<usize, TargetWork>::new();
            for job in jobs.iter().filter(|job| job.kind == kind && !job.target.is_empty()) {
                let work = by_target.entry(self.index_of(&job.target)).or_default();
                work.seconds += spent(job);
                work.uncached_seconds += spent(job).max(seconds(job.cost));
                work.bytes += job.bytes as f64;
                work.is_shared |= job.how == How::Shared;
                work.donor = self.targets.get_index_of(&*job.donor).filter(|_| work.is_shared);
            }
            self.add_to_targets(kind, &by_target);
            self.add_generic(kind, &by_target);
        }
    }

    fn index_of(&mut self, target: &str) -> usize {
        self.targets.get_index_of(target).unwrap_or_else(|| {
            let cost = TargetCost { generic: Target::bare(target).generic(), ..TargetCost::default() };
            self.targets.insert_full(target.to_owned(), cost).0
        })
    }

    /// Adds one call's work to each target's sums.
    ///
    /// Dropping a donor does not save the work that other targets reuse, because one of them would then do it. So
    /// dropping a donor, or any target that reuses its work, saves only the time of the cheapest of those targets.
    fn add_to_targets(&mut self, kind: JobKind, by_target: &BTreeMap<usize, TargetWork>) {
        let mut cheapest_recipient = HashMap::new();
        for (donor, work) in by_target.values().filter_map(|work| Some((work.donor?, work))) {
            let least = cheapest_recipient.entry(donor).or_insert(f64::MAX);
            *least = work.seconds.min(*least);
        }
        for (index, work) in by_target {
            let least = cheapest_recipient.get(index).or_else(|| cheapest_recipient.get(&work.donor?));
            let cost = &mut self.targets[*index];
            cost.seconds += work.seconds;
            cost.dropping_saves += least.map_or(work.seconds, |least| least.min(work.seconds));
            cost.sizes.add(kind, work.bytes);
            if work.is_shared {
                // A donor may itself reuse another target's work. A real chain has at most three links, one for
                // each stage that can be shared, and the limit ends a cycle in a damaged trace.
                let donors = std::iter::successors(Some(work), |work| by_target.get(&work.donor?)).take(4);
                self.shared.jobs += 1;
                self.shared.saved_seconds +=
                    donors.fold(0.0, |most, it| it.uncached_seconds.max(most)) - work.seconds;
            }
        }
    }

    /// Adds what generic targets would have saved in one call. A generic target is assumed to cost as much as the
    /// most expensive target that it replaces.
    fn add_generic(&mut self, kind: JobKind, by_target: &BTreeMap<usize, TargetWork>) {
        let mut costliest = BTreeMap::new();
        for (index, work) in by_target.iter().filter(|_| by_target.len() > 1) {
            let Some(generic) = self.targets[*index].generic else { continue };
            let Some((seconds, bytes)) = costliest.get_mut(generic) else {
                costliest.insert(generic, (work.seconds, work.bytes));
                continue;
            };
            let saving = self.generic.entry(generic).or_default();
            saving.seconds += work.seconds.min(*seconds);
            saving.sizes.add(kind, work.bytes.min(*bytes));
            (*seconds, *bytes) = (work.seconds.max(*seconds), work.bytes.max(*bytes));
        }
    }
}
