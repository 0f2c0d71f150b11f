//! Chooses how a plan runs: from the cache, as clang's separate jobs, or as it is.

mod split;

use std::process::{ExitCode, ExitStatus};

use tracing::{debug, info};

use self::split::Split;
use super::{budget, probe::Probe};
use crate::{
    cache::{Cache, counter::Counter},
    cluster::ClusterExecutor,
    cmdline::{plan::Plan, run},
    config::Config,
    error::Result,
    jobs::{
        Bypass, Compile, DeviceLink, LocalExecutor, Parts, Route, Stop, driver, is_drawn, signals, usage,
    },
    sys::host::Host,
    trace::Recorder,
};

/// How far rocwrap has got with a plan.
enum Progress {
    Ended(ExitStatus),
    /// Nothing has run, and the plan is to run as it is.
    Left(Box<Plan>),
}

struct Call<'a> {
    config: &'a Config,
    host: &'a Host,
    recorder: Recorder<'a>,
}

/// Runs a plan whose unit ID may still be pending, since a hit for the whole command does not need the ID.
pub fn run(plan: Plan, config: &Config, host: &Host) -> Result<ExitCode> {
    let call = Call { config, host, recorder: Recorder::new(config) };
    match call.attempt(plan, config.trace.is_none())? {
        Progress::Ended(status) => Ok(run::end_like(status)),
        Progress::Left(plan) => run::finish(&plan),
    }
}

impl Call<'_> {
    /// Returns `Progress::Left` only if `may_exec` is true.
    fn attempt(&self, plan: Plan, may_exec: bool) -> Result<Progress> {
        let (config, is_verified) = (self.config, is_drawn(self.config.verify));
        let mut cache = Cache::open(config, self.host, &self.recorder);
        if let Some(opened) = cache.take_if(|_| !is_verified) {
            let (compile, hold) = (Compile::new(&plan, self.host), signals::Hold::start());
            let delivered = opened.deliver_whole(&compile);
            drop(hold);
            match signals::interruption().map_or(delivered, Ok) {
                Ok(status) => {
                    self.recorder.finish(&compile, Some(status));
                    return Ok(Progress::Ended(status));
                }
                Err(opened) => cache = Some(*opened),
            }
        }
        let plan = plan.with_unit_id();
        plan.changes.iter().for_each(|change| debug!("{change}"));
        info!("running {}", String::from_utf8_lossy(&plan.shell_line()));
        let serves_jobs = cache.is_some() || config.cluster.url.is_some();
        let may_split = serves_jobs || config.split;
        if may_exec && !may_split && config.memory_limit.is_none() {
            return Ok(Progress::Left(plan.into()));
        }
        let compile = Compile::new(&plan, self.host);
        let budget = budget::of(&compile, config, may_split);
        let compile = Compile { local: LocalExecutor { budget: budget.as_ref() }, ..compile };
        let may_exec = may_exec && budget.is_none();
        // With one target and no cache or cluster, there is nothing to gain by taking a link, several sources or `-v` apart.
        let may_gain = serves_jobs || may_split && compile.target_count() > 1;
        let has_jobs = cache.is_some()
            || may_split && compile.has_device_passes()
            || may_gain && DeviceLink::is_splittable(&compile);
        if may_exec && !has_jobs {
            return Ok(Progress::Left(plan.into()));
        }
        let hold = signals::Hold::start();
        let parts = (may_gain && Parts::may_be_in(&compile)).then(|| Parts::of(&compile));
        let status = match parts
            .and_then(|parts| parts.inspect_err(|why| debug!("jobs: the command stays whole ({why:?})")).ok())
        {
            Some(parts) => Some(self.in_parts(parts)?),
            None => {
                let served = match has_jobs {
                    true => self.as_jobs(&compile, cache, may_gain, is_verified),
                    false => Err(compile.check_splittable().err().unwrap_or(Bypass::NotSplit).into()),
                };
                let status = self.or_by_driver(served, &compile, may_exec);
                self.recorder.finish(&compile, signals::interruption().or(status.clone().ok().flatten()));
                status?
            }
        };
        drop(hold);
        Ok(signals::interruption().or(status).map_or_else(|| Progress::Left(plan.into()), Progress::Ended))
    }

    /// Like the driver, this stops at the first part that fails.
    fn in_parts(&self, parts: Parts) -> Result<ExitStatus> {
        for plan in &parts.plans {
            if let Progress::Ended(status) = self.attempt(plan.clone(), false)?
                && !status.success()
            {
                return Ok(status);
            }
        }
        Ok(ExitStatus::default())
    }

    fn as_jobs(
        &self,
        compile: &Compile,
        cache: Option<Cache>,
        may_gain: bool,
        is_verified: bool,
    ) -> Result<ExitStatus, Stop> {
        let Self { config, recorder, .. } = self;
        // A probe is there to find out what each target's compiler does, and nobody reads what it prints.
        let is_probe = Probe::of(&compile.invocation, compile.host).is_some();
        let cluster = ClusterExecutor::new(config, compile).filter(|_| !is_probe);
        let may_share = config.share && !is_probe;
        let split = Split {
            config,
            recorder,
            cache: cache.as_ref(),
            cluster: cluster.as_ref(),
            may_share,
            is_verified,
        };
        let served = match if may_gain { Route::of(compile, may_share) } else { Route::Compile } {
            Route::DeviceLink => split.link(compile),
            Route::Verbose(quiet) => split.compile(&compile.with_plan(&quiet), Some(compile)),
            Route::Compile => split.compile(compile, None),
        };
        if let Some(cache) = cache {
            cache.close(&served);
        }
        served
    }

    /// Has the driver run a command that has not finished as jobs.
    fn or_by_driver(
        &self,
        served: Result<ExitStatus, Stop>,
        compile: &Compile,
        may_exec: bool,
    ) -> Result<Option<ExitStatus>> {
        let reason = match served {
            Ok(status) => return Ok(Some(status)),
            Err(Stop::Failed(error)) => return Err(error.within(compile.subject().display())),
            Err(_) if signals::check().is_err() => return Ok(signals::interruption()),
            Err(Stop::Cancelled) => Bypass::ToolFailed,
            Err(Stop::Bypass(reason)) => reason,
        };
        debug!("jobs: the driver runs the command ({reason:?})");
        let (status, usage) = usage::measure(|| driver::run(compile, may_exec));
        self.recorder.note_bypass(Counter::from(reason).event());
        self.recorder.add_driver(usage);
        status
    }
}
