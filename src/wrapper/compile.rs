//! Chooses how a plan runs: from the cache, as clang's separate jobs, or as it is.

use std::{
    os::unix::process::ExitStatusExt,
    process::{ExitCode, ExitStatus},
};

use tracing::{debug, info};

use super::probe::Probe;
use crate::{
    cache::Cache,
    cmdline::{plan::Plan, run},
    config::Config,
    error::Result,
    jobs::{
        Bypass, Compile, DeviceLink, Graph, HostPass, Job, LocalExecutor, Parts, Recompile, Slots, Stop,
        driver, is_drawn, signals,
    },
    share::{
        ShareExecutor, Sharing,
        verbose::{self, Transcript},
    },
    sys::{host::Host, stderr},
};

/// How far rocwrap has got with a plan.
enum Progress {
    Ended(ExitStatus),
    /// Nothing has run, and the plan is to run as it is.
    Left(Box<Plan>),
}

/// The plan's ID may be pending.
pub fn run(plan: Plan, config: &Config, host: &Host) -> Result<ExitCode> {
    match attempt(plan, config, host)? {
        Progress::Ended(status) => Ok(run::end_like(status)),
        Progress::Left(plan) => run::finish(&plan),
    }
}

fn attempt(plan: Plan, config: &Config, host: &Host) -> Result<Progress> {
    let mut cache = None;
    if let Some(opened) = Cache::open(config, host) {
        let hold = signals::Hold::start();
        let delivered = opened.deliver_whole(&Compile::new(&plan, host));
        drop(hold);
        match interruption().map_or(delivered, Ok) {
            Ok(status) => return Ok(Progress::Ended(status)),
            Err(opened) => cache = Some(*opened),
        }
    }
    let plan = plan.with_unit_id();
    plan.changes.iter().for_each(|change| debug!("{change}"));
    info!("running {}", String::from_utf8_lossy(&plan.shell_line()));
    if cache.is_none() && !config.split {
        return Ok(Progress::Left(plan.into()));
    }
    let compile = Compile::new(&plan, host);
    // With one target and no cache, there is nothing to gain by taking a link, several sources or `-v` apart.
    let may_gain = cache.is_some() || compile.target_count() > 1;
    let is_device_link = may_gain && DeviceLink::is_splittable(&compile);
    if cache.is_none() && !compile.has_device_passes() && !is_device_link {
        return Ok(Progress::Left(plan.into()));
    }
    let hold = signals::Hold::start();
    let parts = (may_gain && Parts::may_be_in(&compile)).then(|| Parts::of(&compile));
    let status = match parts
        .and_then(|parts| parts.inspect_err(|why| debug!("jobs: the command stays whole ({why:?})")).ok())
    {
        Some(parts) => in_parts(parts, config, host),
        None if is_device_link => Ok(link(&compile, config, cache).ok()),
        None => as_jobs(&compile, config, cache, may_gain),
    };
    drop(hold);
    Ok(interruption().or(status?).map_or_else(|| Progress::Left(plan.into()), Progress::Ended))
}

/// Like the driver, this stops at the first part that fails.
fn in_parts(parts: Parts, config: &Config, host: &Host) -> Result<Option<ExitStatus>> {
    for plan in &parts.plans {
        let status = match attempt(plan.clone(), config, host)? {
            Progress::Ended(status) => status,
            Progress::Left(plan) => driver::wait_for(&plan)?,
        };
        if !status.success() {
            return Ok(Some(status));
        }
    }
    Ok(Some(ExitStatus::default()))
}

fn interruption() -> Option<ExitStatus> {
    signals::received().map(|signal| ExitStatus::from_raw(signal as i32))
}

fn as_jobs(
    compile: &Compile,
    config: &Config,
    cache: Option<Cache>,
    may_gain: bool,
) -> Result<Option<ExitStatus>> {
    // A probe is there to find out what each target's compiler does.
    let may_share = config.share && Probe::of(&compile.invocation, compile.host).is_none();
    let quiet = verbose::quiet_plan(compile).filter(|_| may_share && may_gain);
    let quiet = quiet.as_ref().map(|plan| Compile::new(plan, compile.host));
    let (split, verbose) = quiet.as_ref().map_or((compile, None), |quiet| (quiet, Some(compile.plan)));
    let status = match cache {
        Some(cache) => cache.compile(split, &LocalExecutor, may_share, verbose),
        None => without_cache(split, config, may_share, verbose),
    };
    match status {
        Ok(status) => Ok(Some(status)),
        Err(Stop::Bypass(reason)) => {
            debug!("jobs: the driver runs the command ({reason:?})");
            driver::run(compile)
        }
        Err(Stop::Cancelled) => Ok(None),
    }
}

/// `verbose` is the plan with `-v`, if that has been taken out of `compile`.
fn without_cache(
    compile: &Compile,
    config: &Config,
    may_share: bool,
    verbose: Option<&Plan>,
) -> std::result::Result<ExitStatus, Stop> {
    compile.check_splittable()?;
    let slots = Slots::new(compile, config.cache.jobs);
    let graph = Graph::new(compile)?;
    if graph.passes().any(Job::embeds_arguments) {
        return Err(Bypass::SideOutput.into());
    }
    let transcript = verbose.map(|plan| Transcript::new(plan, &graph)).transpose()?;
    let sharing = Sharing::new(&graph, compile, may_share);
    let executor = ShareExecutor { sharing: &sharing, inner: &LocalExecutor, cached: None };
    let finished = sharing.run(&executor, &slots, HostPass::AfterGpuCode)?;
    let mut result = graph.join(&finished)?;
    let mut recompile = Recompile::new(compile, &LocalExecutor, &slots);
    if sharing.has_shared() && is_drawn(config.verify) && !recompile.agrees_with(&result)? {
        stderr::say(format!(
            "verify: the shared result for {} differs from a fresh compile, so the fresh one is used",
            result.path.display()
        ));
        return recompile.result()?.deliver(compile.host);
    }
    if let Some(transcript) = transcript {
        result.stderr = transcript.around(&graph, &finished);
    }
    result.deliver(compile.host)
}

fn link(compile: &Compile, config: &Config, cache: Option<Cache>) -> std::result::Result<ExitStatus, Stop> {
    if let Some(cache) = cache {
        return cache.link(compile, &LocalExecutor, config.share);
    }
    let slots = Slots::new(compile, config.cache.jobs);
    let link = DeviceLink::collect(compile)?;
    let sharing = Sharing::new(&link.graph, compile, config.share);
    let executor = ShareExecutor { sharing: &sharing, inner: &LocalExecutor, cached: None };
    let mut finished = sharing.run(&executor, &slots, HostPass::AfterGpuCode)?;
    if sharing.has_shared()
        && is_drawn(config.verify)
        && !link.relink(&mut finished, &LocalExecutor, &slots)?
    {
        stderr::say("verify: the shared code differs from that of a fresh link, so the fresh one is used");
    }
    link.finish(compile, &finished)
}
