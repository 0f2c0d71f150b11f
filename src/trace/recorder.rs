//! Collects what a call has done, and appends it to the trace.

use std::{
    cell::RefCell,
    process::ExitStatus,
    time::{Duration, Instant, SystemTime},
};

use camino::Utf8Path;
use nix::sys::{
    resource::{UsageWho, getrusage},
    time::TimeValLike,
};
use serde::{Deserialize, Serialize};

use super::format::{self, Call, CallKind, How, VERSION, microseconds};
use crate::{
    cmdline::invocation::Mode,
    config::Config,
    jobs::{Compile, Graph, Job, JobKind, JobResult, Reuse, usage::Usage},
    sys::{paths, stderr, workers},
};

/// Collects the jobs of one call and writes its line. If no trace is configured, every method does nothing.
pub struct Recorder<'a> {
    path: Option<&'a Utf8Path>,
    has_cache: bool,
    pending: RefCell<Pending>,
}

/// What has happened since the last line was written. A command that rocwrap splits into several commands gets a
/// line for each.
struct Pending {
    call: Call<'static>,
    start: Instant,
    /// The processor time that this process's earlier lines have accounted for.
    earlier_cpu: u64,
}

/// What the cache entry of a whole command records about one of its jobs, so that a hit can report the time that it
/// saved.
#[derive(Serialize, Deserialize)]
pub struct SavedJob {
    kind: format::JobKind,
    target: String,
    cost: Duration,
    bytes: u64,
}

impl SavedJob {
    pub fn all_of(finished: &[(Job, JobResult)], graph: &Graph) -> Vec<Self> {
        finished.iter().map(|(job, result)| Self::of(job, result, graph)).collect()
    }

    fn of(job: &Job, result: &JobResult, graph: &Graph) -> Self {
        let kind = match job.kind {
            JobKind::Pass => format::JobKind::Pass,
            JobKind::Link | JobKind::LinkerWrapper => format::JobKind::Link,
            JobKind::Bundle => format::JobKind::Bundle,
        };
        let is_delivered = job.target.is_some() && (job.kind == JobKind::Link || graph.delivers_bitcode(job));
        let bytes = job.output.metadata().ok().filter(|_| is_delivered).map_or(0, |file| file.len());
        Self { kind, target: job.processor().unwrap_or_default().to_owned(), cost: result.cost(), bytes }
    }

    fn in_trace(&self, how: How) -> format::Job<'static> {
        let cost = if how == How::Cached { microseconds(self.cost) } else { 0 };
        let (kind, target, bytes) = (self.kind, self.target.clone().into(), self.bytes);
        format::Job { kind, target, how, cost, bytes, ..Default::default() }
    }
}

impl<'a> Recorder<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { has_cache: config.cache.dir.is_some(), ..Self::writing_to(config.trace.as_deref()) }
    }

    pub fn writing_to(path: Option<&'a Utf8Path>) -> Self {
        // A shell runs its last command by `exec`, so this process inherits the time of the shell's earlier children.
        let earlier_cpu = path.map_or(0, |_| processor_time(UsageWho::RUSAGE_CHILDREN));
        let pending = Pending { call: Call::default(), start: Instant::now(), earlier_cpu };
        Self { path, has_cache: false, pending: pending.into() }
    }

    fn change(&self, change: impl FnOnce(&mut Pending)) {
        if self.path.is_some() {
            change(&mut self.pending.borrow_mut());
        }
    }

    pub fn note_bypass(&self, reason: &'static str) {
        self.change(|pending| pending.call.bypass = reason.into());
    }

    /// `reason` is called only if there is a trace.
    pub fn note_miss(&self, reason: impl FnOnce() -> Option<String>) {
        self.change(|pending| pending.call.miss = reason().unwrap_or_default().into());
    }

    /// Records finished jobs. Their output files must still exist, because their sizes are read.
    pub fn add_jobs(&self, finished: &[(Job, JobResult)], graph: &Graph) {
        self.change(|pending| {
            for (job, result) in finished {
                let (how, donor) = match &result.reuse {
                    None => (How::Compiled, None),
                    Some(Reuse::Shared { donor }) => (How::Shared, donor.clone()),
                    Some(Reuse::Cached { .. }) => (How::Cached, None),
                };
                let unnamed = (result.usage.cluster.actions > 0).then(|| "cluster".to_owned());
                let worker = result.worker.clone().or(unnamed).unwrap_or_default().into();
                let job = SavedJob::of(job, result, graph).in_trace(how);
                pending.add(
                    format::Job { donor: donor.unwrap_or_default().into(), worker, ..job },
                    result.usage,
                );
            }
        });
    }

    /// Records the jobs of a command that was a hit as a whole, and so ran none of them.
    pub fn add_saved(&self, jobs: &[SavedJob]) {
        self.change(|pending| pending.call.jobs.extend(jobs.iter().map(|job| job.in_trace(How::Cached))));
    }

    /// Records that clang's driver ran the whole command.
    pub fn add_driver(&self, usage: Usage) {
        let job = format::Job { kind: format::JobKind::Command, how: How::Bypassed, ..Default::default() };
        self.change(|pending| pending.add(job, usage));
    }

    /// Writes the call's line. `status` is `None` if the command ended with an error of rocwrap's own.
    pub fn finish(&self, compile: &Compile, status: Option<ExitStatus>) {
        self.change(|Pending { call, .. }| {
            call.kind = match compile.invocation.mode {
                Mode::Query => CallKind::Query,
                _ if compile.invocation.has_sources() => CallKind::Compile,
                _ => CallKind::Link,
            };
            if call.kind != CallKind::Query {
                let path = compile.host.cwd.join(compile.subject());
                call.file = paths::tidied(&path).to_string_lossy().into_owned().into();
            }
            call.failed = !status.is_some_and(|status| status.success());
            let has_compiled =
                |job: &format::Job| job.how == How::Compiled && job.kind != format::JobKind::Bundle;
            let is_miss = self.has_cache && call.bypass.is_empty() && call.jobs.iter().any(has_compiled);
            if !is_miss {
                call.miss = "".into();
            } else if call.miss.is_empty() {
                call.miss = "no earlier command is like it".into();
            }
        });
        self.write();
    }

    /// Records all that this process and its children have done as one build.
    pub fn finish_build(&self, status: ExitStatus) {
        self.change(|Pending { call, .. }| (call.kind, call.failed) = (CallKind::Build, !status.success()));
        self.write();
    }

    /// Writes the pending line and starts the next. A trace that cannot be written gives a message, and does not
    /// fail the build.
    fn write(&self) {
        let Some(path) = self.path else { return };
        let cpu = processor_time(UsageWho::RUSAGE_SELF) + processor_time(UsageWho::RUSAGE_CHILDREN);
        let next = Pending { call: Call::default(), start: Instant::now(), earlier_cpu: cpu };
        let Pending { call, start, earlier_cpu } = self.pending.replace(next);
        let (wall, now) = (start.elapsed(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
        let call = Call {
            format: VERSION,
            start: microseconds(now.saturating_sub(wall)),
            wall: microseconds(wall),
            cpu: cpu - earlier_cpu,
            cores: workers::cores() as u32,
            ..call
        };
        if let Err(error) = call.append_to(path.as_ref()) {
            stderr::say(format!("this call is not in the trace, as {path} cannot be written: {error}"));
        }
    }
}

/// Returns user and system time together, in microseconds.
fn processor_time(who: UsageWho) -> u64 {
    getrusage(who).map_or(0, |used| (used.user_time() + used.system_time()).num_microseconds() as u64)
}

impl Pending {
    fn add(&mut self, job: format::Job<'static>, usage: Usage) {
        self.call.jobs.push(format::Job {
            start: usage.start.map_or(0, |start| microseconds(start - self.start)),
            wait: microseconds(usage.wait_for_memory),
            wall: microseconds(usage.wall_time),
            cpu: microseconds(usage.processor_time),
            peak: usage.peak_memory,
            restarts: usage.restarts,
            remote: microseconds(usage.cluster.execution),
            sent: usage.cluster.bytes_sent,
            received: usage.cluster.bytes_received,
            ..job
        });
    }
}
