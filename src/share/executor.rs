//! The executor that takes from another target's job what it can, and has another executor run the rest.

use super::{
    link, no_gpu_code, pass,
    pass_command::{CHECK, CHECK_SUFFIX, PassCommand},
    request::Request,
    sharing::Sharing,
    state::Cached,
};
use crate::jobs::{Executor, Job, JobKind, JobResult, Monitor, Stop};

pub struct ShareExecutor<'a> {
    pub sharing: &'a Sharing<'a>,
    pub inner: &'a dyn Executor,
    pub cached: Option<&'a dyn Cached>,
}

impl Executor for ShareExecutor<'_> {
    fn run(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        let result = self.share_or_run(job, monitor)?;
        Ok(JobResult { reuse: self.sharing.reuse_of(job), ..result })
    }
}

impl ShareExecutor<'_> {
    fn share_or_run(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        let (Some(state), inner) = (self.sharing.state(), self.inner) else {
            return self.inner.run(job, monitor);
        };
        if job.kind == JobKind::Link {
            return link::run(state, job, inner, self.cached, monitor);
        }
        let is_for = |pass: &Job| pass.output == job.output || pass.temporary(CHECK_SUFFIX) == job.output;
        let command = PassCommand::of(job);
        let Some(index) = state.passes.iter().position(|pass| is_for(pass.job) && !command.action.is_empty())
        else {
            return inner.run(job, monitor);
        };
        let request = Request { state, index, job, command, inner, monitor, obstacle: None.into() };
        if request.command.action == CHECK {
            no_gpu_code::check(&request)
        } else {
            pass::run(&request, self.cached)
        }
    }
}
