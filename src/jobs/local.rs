//! The executor that runs jobs as processes on this machine.

use bytesize::ByteSize;
use tracing::debug;

use super::{
    executor::{Executor, JobResult, Monitor},
    job::Job,
    process,
    stop::Stop,
};
use crate::cmdline::run;

pub struct LocalExecutor;

impl Executor for LocalExecutor {
    fn run(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        let mut command = run::command_in(&job.program, &job.env);
        command.args(run::shortened(&job.args)?);
        let result = process::monitor(command, job.starts_programs(), monitor)?;
        let usage = result.usage;
        debug!(
            "jobs: {job} took {:.2?} ({:.2?} on the processor) and {}",
            usage.wall_time,
            usage.processor_time,
            ByteSize(usage.peak_memory)
        );
        Ok(result)
    }
}
