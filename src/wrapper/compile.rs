//! Chooses how a plan runs: from the cache, as clang's separate jobs, or as it is.

use std::{
    os::unix::process::ExitStatusExt,
    process::{ExitCode, ExitStatus},
};

use tracing::{debug, info};

use crate::{
    cache::Cache,
    cmdline::{plan::Plan, run},
    config::Config,
    error::Result,
    jobs::{Bypass, Compile, Graph, HostPass, LocalExecutor, Slots, Stop, driver, signals},
    sys::host::Host,
};

pub fn run(plan: &Plan, config: &Config, host: &Host) -> Result<ExitCode> {
    info!("running {}", String::from_utf8_lossy(&plan.shell_line()));
    let cache = Cache::open(config, host);
    if cache.is_none() && !config.split {
        return run::finish(plan);
    }
    let compile = Compile::new(plan, host);
    if cache.is_none() && !compile.has_device_passes() {
        return run::finish(plan);
    }
    let hold = signals::Hold::start();
    let as_jobs = match cache {
        Some(cache) => cache.compile(&compile, &LocalExecutor),
        None => without_cache(&compile, config),
    };
    let status = match as_jobs {
        Ok(status) => Ok(Some(status)),
        Err(Stop::Bypass(reason)) => by_driver(&compile, reason),
        Err(Stop::Cancelled) => Ok(None),
    };
    drop(hold);
    let interruption = signals::received().map(|signal| ExitStatus::from_raw(signal as i32));
    interruption.or(status?).map_or_else(|| run::finish(plan), |status| Ok(run::end_like(status)))
}

fn without_cache(compile: &Compile, config: &Config) -> std::result::Result<ExitStatus, Stop> {
    compile.check_splittable()?;
    let slots = Slots::new(compile, config.cache.jobs);
    let graph = Graph::new(compile)?;
    graph.run(&LocalExecutor, &slots, HostPass::AfterGpuCode)?.deliver(compile.host)
}

fn by_driver(compile: &Compile, reason: Bypass) -> Result<Option<ExitStatus>> {
    debug!("jobs: the driver runs the command ({reason:?})");
    driver::run(compile)
}
