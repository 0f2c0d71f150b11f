//! What the cache would do for a command, found with nothing compiled or written.

use indexmap::IndexSet;
use serde::Serialize;

use super::{
    command_entry::CommandEntry, context::JobContext, counter::Counter, last_command::LastCommand, link,
    manifest::FileHasher, pass, storage::Storage,
};
use crate::{
    config::{CacheSettings, Config},
    jobs::{Compile, DeviceLink, Graph, HostPass, JobKind, Parts, Route, Step, Stop},
    share::verbose::Transcript,
    sys::file_stat::Moment,
};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No process would start.
    Hit,
    /// Every job that costs time is in the cache.
    Assembled,
    Partial,
    Miss,
    Bypass,
    Off,
}

#[derive(Serialize)]
pub struct Forecast {
    pub inputs: Vec<String>,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
    /// The jobs that are in the cache, and those that are not.
    pub found: Vec<String>,
    pub missing: Vec<String>,
}

impl Forecast {
    /// A command that is taken apart has a forecast for each source.
    pub fn of(compile: &Compile, config: &Config) -> Vec<Self> {
        let settings = CacheSettings { read_only: true, ..config.cache.clone() };
        let Some(storage) = Storage::open(&settings, compile.host) else {
            return vec![Self::new(compile, Verdict::Off, vec!["cache.dir is not set".to_owned()])];
        };
        let parts = Parts::may_be_in(compile).then(|| Parts::of(compile));
        let of_one = |compile: &Compile| {
            Self::of_one(compile, &storage, config.share).unwrap_or_else(|stop| Self::bypass(compile, stop))
        };
        match parts {
            None => vec![of_one(compile)],
            Some(Err(stop)) => vec![Self::bypass(compile, stop)],
            Some(Ok(parts)) => {
                let parts = parts.plans.iter().map(|plan| Compile::new(plan, compile.host));
                parts.filter(|part| part.invocation.has_sources()).map(|part| of_one(&part)).collect()
            }
        }
    }

    fn new(compile: &Compile, verdict: Verdict, reasons: Vec<String>) -> Self {
        let inputs = compile.invocation.inputs.iter().map(|input| input.path.display().to_string()).collect();
        Self { inputs, verdict, reasons, found: Vec::new(), missing: Vec::new() }
    }

    fn bypass(compile: &Compile, stop: Stop) -> Self {
        let reason = if let Stop::Bypass(reason) = stop { Some(Counter::from(reason)) } else { None };
        Self::new(
            compile,
            Verdict::Bypass,
            reason.map(|it| format!("{}: {}", it.name, it.meaning)).into_iter().collect(),
        )
    }

    fn of_one(compile: &Compile, storage: &Storage, may_share: bool) -> Result<Self, Stop> {
        match Route::of(compile, may_share) {
            Route::DeviceLink => {
                let link = DeviceLink::collect(compile)?;
                Self::of_jobs(compile, &link.graph, JobKind::Link, storage, Vec::new())
            }
            Route::Verbose(plan) => {
                let quiet = compile.with_plan(&plan);
                quiet.check_splittable()?;
                let graph = Graph::new(&quiet)?;
                Transcript::new(compile, &graph)?;
                Self::of_jobs(&quiet, &graph, JobKind::Pass, storage, Vec::new())
            }
            Route::Compile => Self::of_compile(compile, storage),
        }
    }

    fn of_compile(compile: &Compile, storage: &Storage) -> Result<Self, Stop> {
        compile.check_splittable()?;
        let Err(mismatches) =
            CommandEntry::look_up(compile, storage, &FileHasher::new(storage, Moment::now()))
        else {
            return Ok(Self::new(compile, Verdict::Hit, Vec::new()));
        };
        let mut reasons: Vec<_> = mismatches.iter().map(ToString::to_string).collect();
        if reasons.is_empty() {
            let unknown = || vec!["no source of this name has been stored here".to_owned()];
            reasons = LastCommand::differences(compile, storage).unwrap_or_else(unknown);
        }
        Self::of_jobs(compile, &Graph::new(compile)?, JobKind::Pass, storage, reasons)
    }

    fn of_jobs(
        compile: &Compile,
        graph: &Graph,
        kind: JobKind,
        storage: &Storage,
        reasons: Vec<String>,
    ) -> Result<Self, Stop> {
        let context = JobContext::new(compile, graph, storage)?;
        let mut forecast = Self::new(compile, Verdict::Partial, reasons);
        // The host's pass is looked up as it is compiled, around a placeholder.
        let steps = graph.steps(HostPass::AroundPlaceholder)?;
        let jobs = steps.iter().filter_map(|step| if let Step::Run(job) = step { Some(job) } else { None });
        for job in jobs.filter(|job| job.kind == kind) {
            let found = match kind {
                JobKind::Pass => pass::find_directly(job, &context, &compile.local).map(drop),
                _ => link::find(job, &context).map(drop).ok_or(Vec::new()),
            };
            if found.is_ok() { &mut forecast.found } else { &mut forecast.missing }.push(job.to_string());
            forecast.reasons.extend(found.err().into_iter().flatten().map(|mismatch| mismatch.to_string()));
        }
        forecast.reasons = IndexSet::<String>::from_iter(forecast.reasons).into_iter().collect();
        forecast.verdict = match (&forecast.found[..], &forecast.missing[..]) {
            (_, []) => Verdict::Assembled,
            ([], _) => Verdict::Miss,
            _ => Verdict::Partial,
        };
        Ok(forecast)
    }
}
