//! One pass that is to be run, and how it compares with the other passes of its command.

use std::{cell::Cell, ops::ControlFlow, sync::Arc};

use super::{
    kinship::Kinship,
    outcome::Outcome,
    pass_command::PassCommand,
    reading::{Likeness, Reading},
    state::{GpuPass, Origin, State},
};
use crate::jobs::{Executor, Job, JobResult, Monitor, RunningJob, Stop, ir::IrSummary};

pub struct Request<'a> {
    pub state: &'a State<'a>,
    /// The pass as the driver lists it is `state.passes[index]`. A cache may have added options to `job`.
    pub index: usize,
    pub job: &'a Job,
    pub command: PassCommand,
    pub inner: &'a dyn Executor,
    pub monitor: Monitor<'a>,
    /// The first reason that was found why the pass could not share with a relative.
    pub obstacle: Cell<Option<Outcome>>,
}

/// A pass's result and what it has shared, or `None` if the result has to come from elsewhere.
pub type Shared = Option<(JobResult, Option<Outcome>)>;

/// Shows the caller's monitor what the pass would have printed by now, in place of a helping job's output.
struct InPlaceOfPass<'a> {
    running: &'a mut dyn RunningJob,
    stderr: &'a [u8],
}

impl RunningJob for InPlaceOfPass<'_> {
    fn stderr(&mut self) -> &[u8] {
        self.stderr
    }

    fn pause(&mut self) {
        self.running.pause();
    }

    fn call_again_soon(&mut self) {
        self.running.call_again_soon();
    }
}

impl Request<'_> {
    pub fn pass(&self) -> &GpuPass<'_> {
        &self.state.passes[self.index]
    }

    pub fn origin(&self) -> Origin {
        Origin { pass: self.index, options: Some(self.command.common.clone()) }
    }

    /// Notes why something cannot be shared.
    pub fn refuse<T>(&self, obstacle: Outcome) -> Option<T> {
        self.obstacle.set(self.obstacle.get().or(Some(obstacle)));
        None
    }

    /// Whether another run had the same options, but for those that the driver derives from the target.
    pub fn has_options_of(&self, other: &Origin) -> bool {
        self.pass().command.common == self.state.passes[other.pass].command.common
            && other.options.as_ref().is_none_or(|options| *options == self.command.common)
    }

    /// What this pass has in common with another run, given the same source.
    pub fn kinship(&self, other: &Origin) -> Kinship {
        let kinship = kinship(self.state, self.index, other.pass);
        let processors =
            self.state.release.kinship(self.pass().processor, self.state.passes[other.pass].processor);
        if processors > Kinship::None && (kinship == Kinship::None || !self.has_options_of(other)) {
            return self.refuse(Outcome::Options).unwrap_or(Kinship::None);
        }
        kinship
    }

    /// The kinship with each pass that comes after this one.
    pub fn later_kinships(&self) -> impl Iterator<Item = Kinship> {
        (self.index + 1..self.state.passes.len()).map(|later| kinship(self.state, self.index, later))
    }

    /// Runs a job that helps with the pass. The caller's monitor is shown `stderr` in place of the job's own, and the
    /// job is ended once `is_unwanted` holds for its own.
    pub fn run_helper(
        &self,
        job: &Job,
        stderr: &[u8],
        is_unwanted: fn(&[u8]) -> bool,
    ) -> Result<JobResult, Stop> {
        self.inner.run(job, &|running| match is_unwanted(running.stderr()) {
            true => Ok(ControlFlow::Break(())),
            false => (self.monitor)(&mut InPlaceOfPass { running, stderr }),
        })
    }

    /// The preprocessor's run for a pass. It is made once, and only if no relative's holds for that pass too.
    pub fn reading(&self, index: usize) -> Result<Option<Arc<Reading>>, Stop> {
        let (state, pass) = (self.state, &self.state.passes[index]);
        // The lock keeps twins that start together from each making the reading that serves them all.
        let eldest = (0..index).find(|other| kinship(state, index, *other) > Kinship::None).unwrap_or(index);
        let _turn = state.passes[eldest].family_lock.lock().unwrap();
        let holds = |(other, reading): &(usize, Option<Arc<Reading>>)| {
            *other == index
                || kinship(state, index, *other) > Kinship::None
                    && reading
                        .as_ref()
                        .is_some_and(|it| it.holds_for(state.passes[*other].processor, pass.processor))
        };
        if let Some((_, reading)) = state.readings.all().into_iter().find(holds) {
            return Ok(reading);
        }
        let family = state.release.relatives(pass.processor, Kinship::FrontEnd);
        let command = self.command.for_target_of(&pass.command);
        // Another thread may be reading the same pass, so the files are named after the one that asks.
        let job = Job { output: self.job.temporary(&format!(".{index}")), ..pass.job.clone() };
        let run = |job: &Job| self.run_helper(job, b"", |_| false);
        let reading = Reading::make(&job, &command, family, self.job.depfile.is_some(), run)?;
        Ok(state.readings.add((index, reading.map(Arc::new))).1)
    }

    /// Whether the front end is sure to do for this pass what it has done for another.
    pub fn has_source_of(&self, other: usize, likeness: Likeness) -> Result<bool, Stop> {
        if other == self.index {
            return Ok(true);
        }
        let Some(own) = self.reading(self.index)? else { return Ok(false) };
        let Some(others) = self.reading(other)? else { return Ok(false) };
        let is_family = kinship(self.state, self.index, other) > Kinship::None;
        let obstacle = match () {
            _ if !own.is_like(&others, likeness) => Outcome::Source,
            _ if own.text.may_query_processor || own.text.may_check_features && !is_family => {
                Outcome::Processor
            }
            _ => return Ok(true),
        };
        Ok(self.refuse(obstacle).unwrap_or(false))
    }

    /// Whether the front end is sure to make the IR that it has made in another run. IR has the source offsets of
    /// inline assembly, which matter in bitcode that the user gets.
    pub fn makes_ir_of(&self, other: &Origin, summary: &IrSummary) -> Result<bool, Stop> {
        let has_offsets = summary.has_inline_assembly && self.state.graph.delivers_bitcode(self.job);
        self.has_source_of(other.pass, if has_offsets { Likeness::Offsets } else { Likeness::Text })
    }

    /// Writes the lists of headers that the pass would have.
    pub fn write_lists(&self) -> Result<(), Stop> {
        self.reading(self.index)?.map_or(Ok(()), |reading| reading.write_lists(self.job, &self.command))
    }
}

/// The kinship of two passes as the driver lists them.
fn kinship(state: &State, one: usize, other: usize) -> Kinship {
    let (one, other) = (&state.passes[one], &state.passes[other]);
    let kinship = state.release.kinship(one.processor, other.processor);
    let is_alike =
        || one.command.common == other.command.common && one.command.has_features_of(&other.command);
    if kinship > Kinship::None && is_alike() { kinship } else { Kinship::None }
}
