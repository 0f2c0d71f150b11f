//! Decides whether a command's targets may share work, and runs its jobs in an order that lets them.

use std::{cmp::Reverse, ffi::OsString, os::unix::ffi::OsStrExt};

use bstr::ByteSlice;
use tracing::debug;

use super::{
    kinship::{self, Kinship, Release},
    no_gpu_code,
    outcome::Outcome,
    state::State,
};
use crate::jobs::{
    Compile, Executor, FinishedJobs, Graph, HostPass, Job, JobKind, Reuse, Schedule, Slots, Stop, Wait,
    options,
};

/// With these options the output shows macros, or the lines that `#if` has skipped.
const SHOWING_DIRECTIVES: &[&str] = &["-debug-info-macro", "-fcoverage-mapping"];
/// A link with the user's own options may fail, though it has no code to link.
const LINK_OPTIONS: &[&str] = &["-Xoffload-linker*", "-Xoffload-compiler*"];

pub struct Sharing<'a> {
    pub graph: &'a Graph,
    /// If nothing can be shared, the error is the reason to report. It is `None` if sharing is off or no two targets
    /// are relatives.
    state: Result<State<'a>, Option<Outcome>>,
    may_skip_links: bool,
}

impl<'a> Sharing<'a> {
    pub fn new(graph: &'a Graph, compile: &Compile, is_allowed: bool) -> Self {
        let state = if is_allowed {
            checked_state(graph).map_err(|obstacle| reported(graph, obstacle))
        } else {
            Err(None)
        };
        Self { graph, state, may_skip_links: !compile.args.iter().any(|arg| arg.matches_any(LINK_OPTIONS)) }
    }

    pub(super) fn state(&self) -> Option<&State<'a>> {
        self.state.as_ref().ok()
    }

    /// Runs the command's jobs. `executor` has to give those that it does not serve itself to a `ShareExecutor`.
    /// The results are for [`Graph::join`].
    pub fn run(&self, executor: &dyn Executor, slots: &Slots, host: HostPass) -> Result<FinishedJobs, Stop> {
        let Some(state) = self.state() else { return self.graph.run_jobs(executor, slots, host) };
        let wait = |job: &Job, earlier: &Job| wait(state, job, earlier);
        let mut schedule = Schedule::new(self.graph.steps(host)?, &wait);
        let may_be_enough =
            |job: &Job, result: &_| self.may_skip_links && no_gpu_code::is_likely(state, job, result);
        if schedule.run_until(executor, slots, &may_be_enough)
            && let Some(results) = no_gpu_code::run(state, &schedule, executor, slots)?
        {
            return Ok(results);
        }
        schedule.run(executor, slots)
    }

    pub fn outcomes(&self) -> Vec<Outcome> {
        match &self.state {
            Ok(state) => state.outcomes.all().into_iter().map(|(_, outcome)| outcome).collect(),
            Err(obstacle) => obstacle.iter().copied().collect(),
        }
    }

    pub fn has_shared(&self) -> bool {
        self.outcomes().into_iter().any(Outcome::is_shared)
    }

    /// Returns `None` unless the job has taken over another's work. The donor is the first of its closest relatives.
    pub(super) fn reuse_of(&self, job: &Job) -> Option<Reuse> {
        let (state, own) = (self.state()?, job.processor()?);
        let mut outcomes = state.outcomes.all().into_iter();
        let (_, outcome) = outcomes.find(|(output, outcome)| *output == job.output && outcome.is_shared())?;
        let earlier = self.graph.processors().take_while(|processor| *processor != own);
        let kinship = |other: &&str| state.release.kinship(own, other);
        let closest = earlier.min_by_key(|other| Reverse(kinship(other)));
        let donor = closest.filter(|donor| outcome == Outcome::NoGpuCode || kinship(donor) > Kinship::None);
        Some(Reuse::Shared { donor: donor.map(str::to_owned) })
    }
}

fn checked_state(graph: &Graph) -> Result<State<'_>, Outcome> {
    let release = Release::of_clang(&graph.notes).ok_or(Outcome::UnknownCompiler)?;
    let names_gpu = |pair: &[OsString]| pair[0] == "-mllvm" && pair[1].as_bytes().contains_str("gfx");
    let is_plain = |job: &Job| {
        options::check_self_contained(job, graph.scratch()).is_ok()
            && !job.has_any(SHOWING_DIRECTIVES)
            && !job.has("-split-dwarf-file")
            && !job.embeds_arguments()
            && !job.args.windows(2).any(names_gpu)
    };
    let mut for_gpus = graph.jobs.iter().filter(|job| job.kind != JobKind::Pass || job.target.is_some());
    let are_processors = graph.processors().all(|name| name.starts_with("gfx"));
    if are_processors && for_gpus.all(is_plain) {
        Ok(State::new(graph, release))
    } else {
        Err(Outcome::Options)
    }
}

fn reported(graph: &Graph, obstacle: Outcome) -> Option<Outcome> {
    let processors: Vec<_> = graph.processors().collect();
    kinship::may_have_relatives(&processors, Kinship::FrontEnd).then(|| {
        debug!("share: the command {}", obstacle.describe());
        obstacle
    })
}

/// A job waits for the first of its twins, as it would be done no sooner by running beside it.
fn wait(state: &State, job: &Job, earlier: &Job) -> Wait {
    let Some((own, other)) = job.processor().zip(earlier.processor()).filter(|_| job.kind == earlier.kind)
    else {
        return Wait::No;
    };
    let is_twin = |other: &&str| state.release.kinship(own, other) >= Kinship::of_twins(false);
    match state.release.kinship(own, other) {
        Kinship::None => Wait::No,
        _ if state.graph.processors().find(is_twin) == Some(other) => Wait::Always,
        _ => Wait::IfOthersCanRun,
    }
}
