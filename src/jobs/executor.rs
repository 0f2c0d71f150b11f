//! The interface between the scheduler and whatever gets a job done.

use std::{ops::ControlFlow, process::ExitStatus, time::Duration};

use tracing::debug;

use super::{
    ir::IrSummary,
    job::Job,
    stop::{Bypass, Stop},
};

pub trait Executor: Sync {
    /// Leaves the job's outputs in place, unless the job fails or `monitor` ends it.
    fn run(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop>;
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

#[derive(Clone)]
pub struct JobResult {
    /// It is `None` if the monitor has ended the job.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub usage: Usage,
    /// A GPU pass has one if its IR has been read.
    pub ir: Option<IrSummary>,
}

/// What a job has cost, with the processes that it has started.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub wall_time: Duration,
    pub processor_time: Duration,
    /// The largest resident size of any one process, in bytes.
    pub peak_memory: u64,
}

impl JobResult {
    /// The result of a job whose outputs are in place though no process has run.
    pub fn without_running(stderr: Vec<u8>) -> Self {
        Self {
            status: Some(ExitStatus::default()),
            stdout: Vec::new(),
            stderr,
            usage: Usage::default(),
            ir: None,
        }
    }

    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// After any other result the driver runs the command, so that the failure is reported in clang's words.
    pub fn require_success(self) -> Result<Self, Bypass> {
        if self.succeeded() {
            return Ok(self);
        }
        debug!("jobs: a tool failed: {}", String::from_utf8_lossy(&self.stderr));
        Err(Bypass::ToolFailed)
    }
}
