//! Runs a command's jobs where there is no cache, or where the cache cannot take them.

use crate::{
    jobs::{Bypass, Executor, FinishedJobs, HostPass, Job, Slots, Stop},
    share::{ShareExecutor, Sharing},
};

pub fn run_jobs(sharing: &Sharing, inner: &dyn Executor, slots: &Slots) -> Result<FinishedJobs, Stop> {
    // A pass that embeds its arguments cannot be told to list its headers, and only the cache lists them apart.
    if sharing.graph.passes().any(Job::embeds_arguments) {
        return Err(Bypass::SideOutput.into());
    }
    sharing.run(&ShareExecutor { sharing, inner, cached: None }, slots, HostPass::AfterGpuCode)
}
