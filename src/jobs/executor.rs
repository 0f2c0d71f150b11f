//! The interface between the scheduler and whatever gets a job done.

use std::{ops::ControlFlow, process::ExitStatus, time::Duration};

use tracing::debug;

use super::{
    ir::IrSummary,
    job::Job,
    stop::{Bypass, Stop},
    usage::{self, Usage},
};

pub trait Executor: Sync {
    /// Leaves the job's outputs in place, unless the job fails or `monitor` ends it.
    fn run(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop>;

    /// How many jobs the executor takes at once, if it keeps its local processes within the build's limits by itself.
    /// With `None`, the scheduler applies those limits.
    fn width(&self) -> Option<usize> {
        None
    }

    /// Like `run`, but the result has the usage of the whole job, and not only that of its last process.
    fn run_measured(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        let (result, usage) = usage::measure(|| self.run(job, monitor));
        result.map(|result| JobResult { usage, ..result })
    }
}

/// An executor calls this several times a second while a job runs. `Break` ends the job with a result that has no
/// status, and an error ends it with that error. An executor that cannot see into its jobs need not call it.
pub type Monitor<'a> = &'a dyn Fn(&mut dyn RunningJob) -> Result<ControlFlow<()>, Stop>;

/// The monitor that lets a job run to its end.
pub const UNWATCHED: Monitor = &|_| Ok(ControlFlow::Continue(()));

pub trait RunningJob {
    /// All that the job has written to its stderr so far.
    fn stderr(&mut self) -> &[u8];

    /// Keeps the job off the processor until the monitor returns.
    fn pause(&mut self);

    /// Asks for the next call within a few milliseconds.
    fn call_again_soon(&mut self);
}

/// What a monitor sees of a job that has no process on this machine yet.
pub struct NotStarted;

impl RunningJob for NotStarted {
    fn stderr(&mut self) -> &[u8] {
        &[]
    }

    fn pause(&mut self) {}

    fn call_again_soon(&mut self) {}
}

#[derive(Clone)]
pub struct JobResult {
    /// The status is `None` if the monitor has ended the job.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub usage: Usage,
    pub reuse: Option<Reuse>,
    /// The name of the worker, if the job has run in the cluster.
    pub worker: Option<String>,
    /// The summary of a GPU pass's IR, if that IR has been read.
    pub ir: Option<IrSummary>,
}

/// A command's jobs with their results, in the driver's order. If a job has failed, it is the last.
pub type FinishedJobs = Vec<(Job, JobResult)>;

/// Where a result has come from, if not from a run of the job itself.
#[derive(Clone)]
pub enum Reuse {
    /// `donor` is the processor whose work was taken over, if the same command has done that work.
    Shared { donor: Option<String> },
    /// `cost` is the processor time that the job took before it was stored.
    Cached { cost: Duration },
}

impl JobResult {
    /// The result of a job whose outputs are in place though no process has run.
    pub fn without_running(stderr: Vec<u8>) -> Self {
        Self {
            status: Some(ExitStatus::default()),
            stdout: Vec::new(),
            stderr,
            usage: Usage::default(),
            reuse: None,
            worker: None,
            ir: None,
        }
    }

    /// The result of a job that its monitor has ended before it printed anything.
    pub fn ended_early() -> Self {
        Self { status: None, ..Self::without_running(Vec::new()) }
    }

    /// The processor time that it takes to get this result without the cache.
    pub fn cost(&self) -> Duration {
        if let Some(Reuse::Cached { cost }) = self.reuse {
            cost
        } else {
            self.usage.processor_time + self.usage.cluster.execution
        }
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.reuse, Some(Reuse::Shared { .. }))
    }

    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// Fails unless the job has succeeded. The driver then runs the command, so that the failure is reported in clang's
    /// words.
    pub fn require_success(self) -> Result<Self, Bypass> {
        if self.succeeded() {
            return Ok(self);
        }
        debug!("jobs: a tool failed: {}", String::from_utf8_lossy(&self.stderr));
        Err(Bypass::ToolFailed)
    }
}
