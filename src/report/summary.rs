//! The figures of a report, in the form that `--json` prints. Times are processor seconds, unless the field's name
//! says otherwise.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::{
    build::{Build, Call, Word},
    costs::{Reuse, WorkerCost},
    idle::{self, Cause},
};
use crate::sys::text::numbers;

/// Each ranked list, such as that of the slowest files, has at most this many rows.
const WORST: usize = 10;

#[derive(Serialize)]
pub struct Summary<'a> {
    /// File names that are not absolute are relative to this directory.
    pub directory: &'a str,
    pub calls: usize,
    pub failed_calls: usize,
    pub jobs: usize,
    pub cores: u32,
    pub wall_seconds: f64,
    /// The total time. It is the sum of the next four fields and the `seconds` of each target.
    pub processor_seconds: f64,
    pub host_seconds: f64,
    pub bypassed_seconds: f64,
    /// The time of clang's driver, the bundlers and rocwrap itself.
    pub other_seconds: f64,
    /// The time of the build's other programs, which only `rocwrap run --report` measures.
    pub outside_seconds: Option<f64>,
    pub targets: Vec<TargetRow<'a>>,
    pub generic_targets: Vec<GenericRow>,
    pub slowest: Vec<FileRow<'a>>,
    pub largest: Vec<FileRow<'a>>,
    pub idle_core_seconds: f64,
    pub idle: Vec<IdleRow<'a>>,
    pub memory_wait_seconds: f64,
    pub restarts: u64,
    pub sharing: Reuse,
    pub cache: Reuse,
    /// What each worker in the cluster ran. The times above include it.
    pub workers: &'a BTreeMap<String, WorkerCost>,
    pub misses: Vec<ReasonRow<'a>>,
    pub bypasses: Vec<ReasonRow<'a>>,
    pub newer_lines: u64,
    pub damaged_lines: u64,
}

#[derive(Serialize)]
pub struct TargetRow<'a> {
    pub target: &'a str,
    pub seconds: f64,
    pub bytes: u64,
    pub dropping_saves_seconds: f64,
}

#[derive(Serialize)]
pub struct GenericRow {
    pub target: &'static str,
    pub saves_seconds: f64,
    pub saves_bytes: u64,
}

#[derive(Serialize)]
pub struct FileRow<'a> {
    pub file: &'a str,
    pub seconds: f64,
    pub wall_seconds: f64,
    pub peak_bytes: u64,
    /// The target of the job that had that peak.
    pub peak_target: Option<&'a str>,
}

#[derive(Serialize)]
pub struct IdleRow<'a> {
    pub start: f64,
    pub end: f64,
    pub core_seconds: f64,
    /// `memory`, `cluster`, `file` or `other-programs`.
    pub behind: &'static str,
    pub file: Option<&'a str>,
}

/// The calls that have missed, or were bypassed, for one reason.
#[derive(Serialize)]
pub struct ReasonRow<'a> {
    pub reason: &'a str,
    pub calls: u64,
    pub seconds: f64,
    pub dearest_file: &'a str,
}

impl<'a> Summary<'a> {
    pub fn of(build: &'a Build) -> Self {
        let (costs, mut stretches) = (&build.costs, idle::stretches(build));
        let targets = costs.targets.iter().map(|(target, cost)| TargetRow {
            target,
            seconds: cost.seconds,
            bytes: cost.bytes(),
            dropping_saves_seconds: cost.dropping_saves,
        });
        let targets = targets.sorted_by_cached_key(|row| (row.target.len(), row.target)).collect_vec();
        let generic_targets = costs.generic.iter().map(|(target, saving)| GenericRow {
            target,
            saves_seconds: saving.seconds,
            saves_bytes: saving.bytes(),
        });
        let in_calls = build.calls.iter().fold(0.0, |sum, call| sum + call.cpu);
        let whole_cpu =
            build.whole_cpu.map(|here| build.calls.iter().fold(here, |sum, call| sum + call.remote));
        let outside_seconds = whole_cpu.map(|whole| (whole - in_calls).max(0.0));
        idle::deduct_other_programs(&mut stretches, outside_seconds.unwrap_or(0.0));
        let in_jobs = targets.iter().fold(costs.host + costs.bypassed, |sum, row| sum + row.seconds);
        let peak = |call: &&Call| build.largest_job(call).map_or(0.0, |job| job.peak as f64);
        let idle = worst(stretches.iter(), |stretch| stretch.core_seconds).map(|stretch| {
            let (behind, file) = match stretch.cause {
                Cause::Memory => ("memory", None),
                Cause::Cluster => ("cluster", None),
                Cause::OtherPrograms => ("other-programs", None),
                Cause::Call(index) => ("file", Some(build.file(&build.calls[index]))),
            };
            IdleRow {
                start: stretch.start,
                end: stretch.end,
                core_seconds: stretch.core_seconds,
                behind,
                file,
            }
        });
        let file_row = |call| FileRow::of(call, build);
        Self {
            directory: &build.directory,
            calls: build.calls.len(),
            failed_calls: build.calls.iter().filter(|call| call.has_failed).count(),
            jobs: build.job_count,
            cores: build.cores,
            wall_seconds: build.elapsed,
            processor_seconds: whole_cpu.map_or(in_calls, |whole| whole.max(in_calls)),
            host_seconds: costs.host,
            bypassed_seconds: costs.bypassed,
            other_seconds: (in_calls - in_jobs).max(0.0),
            outside_seconds,
            targets,
            generic_targets: generic_targets.sorted_by_cached_key(|row| numbers(row.target)).collect(),
            slowest: worst(build.calls.iter(), |call| call.cpu).map(file_row).collect(),
            largest: worst(build.calls.iter(), peak).map(file_row).collect(),
            idle_core_seconds: stretches.iter().fold(0.0, |sum, stretch| sum + stretch.core_seconds),
            idle: idle.collect(),
            memory_wait_seconds: costs.wait_for_memory,
            restarts: costs.restarts,
            sharing: costs.shared,
            cache: costs.cached,
            workers: &costs.workers,
            misses: by_reason(build, |call| call.miss),
            bypasses: by_reason(build, |call| call.bypass),
            newer_lines: build.newer_lines,
            damaged_lines: build.damaged_lines,
        }
    }
}

impl<'a> FileRow<'a> {
    fn of(call: &Call, build: &'a Build) -> Self {
        let largest = build.largest_job(call);
        Self {
            file: build.file(call),
            seconds: call.cpu,
            wall_seconds: call.wall,
            peak_bytes: largest.map_or(0, |job| job.peak),
            peak_target: largest.and_then(|job| build.word(job.target)),
        }
    }
}

fn by_reason(build: &Build, reason: fn(&Call) -> Option<Word>) -> Vec<ReasonRow<'_>> {
    let mut groups = BTreeMap::new();
    for call in build.calls.iter().filter(|call| reason(call).is_some()) {
        let (count, seconds, dearest) = groups.entry(reason(call)).or_insert((0, 0.0, call));
        (*count, *seconds) = (*count + 1, *seconds + call.cpu);
        if call.cpu > dearest.cpu {
            *dearest = call;
        }
    }
    let rows = groups.into_iter().map(|(reason, (calls, seconds, dearest))| ReasonRow {
        reason: build.word(reason).unwrap_or_default(),
        calls,
        seconds,
        dearest_file: build.file(dearest),
    });
    worst(rows, |row| row.seconds).collect()
}

/// The items with the largest `weight` above zero, in falling order.
fn worst<T>(items: impl Iterator<Item = T>, weight: impl Fn(&T) -> f64) -> impl Iterator<Item = T> {
    let weighed = items.map(|item| (weight(&item), item)).filter(|(weight, _)| *weight > 0.0);
    weighed.k_largest_by(WORST, |one, other| one.0.total_cmp(&other.0)).map(|(_, item)| item)
}
