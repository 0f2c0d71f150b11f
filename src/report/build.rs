//! A build as its trace shows it. Times are in seconds.

use std::ops::Range;

use indexmap::IndexSet;

use super::costs::{Costs, seconds};
use crate::trace::format::{self, CallKind, How, JobKind};

/// A gap of more than this many seconds is taken to lie between two builds, and is left out of the report.
const PAUSE: f64 = 600.0;

/// A trace may have millions of jobs, so the jobs and paths of all calls lie in two shared buffers, and each call
/// holds a range of each.
#[derive(Default)]
pub struct Build {
    /// The calls, in the order of their starts.
    pub(super) calls: Vec<Call>,
    jobs: Vec<Job>,
    /// The names of all files, one after another.
    paths: String,
    /// The directory that holds all the sources. Reports name files relative to it.
    pub(super) directory: String,
    /// The names of targets and workers, and the reasons for misses and bypasses, each stored once.
    words: IndexSet<String>,
    pub(super) costs: Costs,
    pub(super) job_count: usize,
    pub(super) cores: u32,
    pub(super) elapsed: f64,
    /// The processor time that `run --report` measured for whole builds, which includes programs other than
    /// rocwrap.
    pub(super) whole_cpu: Option<f64>,
    pub newer_lines: u64,
    pub damaged_lines: u64,
}

pub struct Call {
    pub kind: CallKind,
    path: Range<usize>,
    jobs: Range<usize>,
    /// The time since the build's start.
    pub start: f64,
    pub wall: f64,
    pub cpu: f64,
    /// The time that the call's jobs took in the cluster. `cpu` includes it.
    pub remote: f64,
    pub has_failed: bool,
    pub bypass: Option<Word>,
    pub miss: Option<Word>,
}

/// A job that ran. The jobs of a command that was a hit as a whole take no time, and count only in `Costs`.
pub struct Job {
    pub kind: JobKind,
    pub how: How,
    pub target: Option<Word>,
    pub worker: Option<Word>,
    /// The time since the call's start.
    pub start: f32,
    pub wait: f32,
    pub wall: f32,
    pub cpu: f32,
    pub peak: u64,
}

/// An index into `Build::words`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Word(u32);

impl Build {
    pub(super) fn add(&mut self, call: &format::Call) {
        let (first_job, path_start) = (self.jobs.len(), self.paths.len());
        self.paths.push_str(&call.file);
        self.costs.add(&call.jobs);
        self.job_count += call.jobs.len();
        self.cores = self.cores.max(call.cores);
        if call.kind == CallKind::Build {
            *self.whole_cpu.get_or_insert(0.0) += seconds(call.cpu);
        }
        for job in call.jobs.iter().filter(|job| job.wall > 0) {
            let [start, wait, wall, cpu] =
                [job.start, job.wait.min(job.wall), job.wall, job.cpu].map(|time| seconds(time) as f32);
            let (target, worker) = (self.intern(&job.target), self.intern(&job.worker));
            self.jobs.push(Job {
                kind: job.kind,
                how: job.how,
                target,
                worker,
                start,
                wait,
                wall,
                cpu,
                peak: job.peak,
            });
        }
        self.jobs[first_job..].sort_by(|one, other| one.start.total_cmp(&other.start));
        let remote = call.jobs.iter().fold(0.0, |sum, job| sum + seconds(job.remote));
        let call = Call {
            kind: call.kind,
            path: path_start..self.paths.len(),
            jobs: first_job..self.jobs.len(),
            start: seconds(call.start),
            wall: seconds(call.wall),
            cpu: seconds(call.cpu) + remote,
            remote,
            has_failed: call.failed,
            bypass: self.intern(&call.bypass),
            miss: self.intern(&call.miss),
        };
        self.calls.push(call);
    }

    fn intern(&mut self, word: &str) -> Option<Word> {
        let known = self.words.get_index_of(Some(word).filter(|word| !word.is_empty())?);
        Some(Word(known.unwrap_or_else(|| self.words.insert_full(word.to_owned()).0) as u32))
    }

    /// Makes the times count from the first call, and the paths from the directory that they share.
    pub(super) fn finished(mut self) -> Self {
        self.calls.sort_by(|one, other| one.start.total_cmp(&other.start));
        let (mut origin, mut end) = (self.calls.first().map_or(0.0, |call| call.start), 0.0f64);
        for call in &mut self.calls {
            if call.start - origin > end + PAUSE {
                origin = call.start - end;
            }
            call.start -= origin;
            end = end.max(call.start + call.wall);
        }
        self.elapsed = end;
        self.calls.retain(|call| call.kind != CallKind::Build);

        // Bypassed calls are left out. They include build systems' probes in temporary directories, which would
        // leave the paths little in common.
        let split = self.calls.iter().filter(|call| !call.path.is_empty() && call.bypass.is_none());
        let mut paths = split.map(|call| &self.paths[call.path.clone()]);
        let mut common = paths.next().map_or("", directory_of);
        for path in paths {
            while !path.starts_with(common) {
                common = directory_of(&common[..common.len() - 1]);
            }
        }
        self.directory = if common == "/" { String::new() } else { common.to_owned() };
        self
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub(super) fn file(&self, call: &Call) -> &str {
        let path = &self.paths[call.path.clone()];
        if path.is_empty() { "(a query)" } else { path.strip_prefix(&self.directory).unwrap_or(path) }
    }

    /// Returns the call's jobs in the order of their starts.
    pub(super) fn jobs_of(&self, call: &Call) -> &[Job] {
        &self.jobs[call.jobs.clone()]
    }

    pub(super) fn word(&self, word: Option<Word>) -> Option<&str> {
        word.map(|Word(index)| self.words[index as usize].as_str())
    }

    /// The job of a call that took the most memory.
    pub(super) fn largest_job(&self, call: &Call) -> Option<&Job> {
        self.jobs_of(call).iter().max_by_key(|job| job.peak)
    }
}

/// Returns the path up to and including its last slash.
fn directory_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |at| at + 1)]
}
