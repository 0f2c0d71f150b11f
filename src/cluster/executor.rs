//! The executor that sends jobs to the cluster, and runs here whatever the cluster does not get done.

use std::{fs, ops::ControlFlow, time::Duration};

use tracing::debug;

use super::{
    action::Packer,
    backlog::Backlog,
    client,
    fault::Fault,
    remote::Remote,
    salt,
    turns::{Turn, Turns},
};
use crate::{
    config::{ClusterSettings, Config},
    error::Error,
    jobs::{Compile, Executor, Job, JobResult, Monitor, NotStarted, Slots, Stop, UNWATCHED, signals},
    memory::Booking,
    server::{CERTIFICATE_VARIABLES, FaultClass, FaultLog},
    sys::{host::Host, stderr, workers},
};

/// Once a job has waited this long for a worker, an idle core takes it over, or the next ones.
const TAKE_OVER_AFTER: Duration = Duration::from_secs(1);

pub struct ClusterExecutor<'a> {
    settings: &'a ClusterSettings,
    host: &'a Host,
    title: String,
    packer: Packer<'a>,
    remote: Remote<'a>,
    turns: Turns<'a>,
    /// The most compiles that may run on this machine when a job is taken over.
    local_jobs: usize,
    backlog: Backlog,
    faults: FaultLog,
}

/// Why a job is taken back from the cluster.
enum Recall<'a> {
    Stopped(Stop),
    /// The job's monitor has found the result elsewhere.
    Unwanted,
    IdleCore(IdleCore<'a>),
}

struct IdleCore<'a> {
    _turn: Turn<'a>,
    booking: Box<Booking<'a>>,
}

impl<'a> ClusterExecutor<'a> {
    /// Returns `None` if no cluster is set.
    pub fn new(config: &'a Config, compile: &'a Compile<'a>) -> Option<Self> {
        let (settings, host) = (&config.cluster, compile.host);
        // The setup covers all that a remedy may ask the user to change, so that the change ends a pause.
        let certificates = CERTIFICATE_VARIABLES.map(|name| host.var(name));
        let ClusterSettings { url, token, instance, platform, timeout, .. } = settings;
        let setup = format!("{:?}", (url.as_ref()?, token, instance, platform, timeout, certificates));
        Some(Self {
            settings,
            host,
            title: client::title(url.as_ref()?),
            packer: Packer::new(compile, settings),
            remote: Remote::new(settings, host),
            turns: Turns::new(compile.local, Slots::new(compile, config.cache.jobs)),
            local_jobs: settings.local_jobs.map_or_else(workers::cores, |count| count as usize),
            backlog: Backlog::open(host),
            faults: FaultLog::new(blake3::hash(setup.as_bytes()).into(), &config.cache, host),
        })
    }

    /// For `doctor`: runs a pass there and here, whatever faults there have been, and returns the worker's name, if
    /// the server gives one.
    pub fn check(&self, pass: &Job) -> Result<Option<String>, Error> {
        let unusable = || {
            Error::new("this compiler's passes cannot be sent to a cluster").remedy("use clang 17 or later")
        };
        let failure = |fault: Fault| Error::new(format!("{} {fault}", self.title)).remedy(fault.remedy());
        let action = self.packer.pack(pass, &self.turns, UNWATCHED).ok().flatten().ok_or_else(unusable)?;
        let ran =
            self.remote.run(&action, &pass.output, |_| ControlFlow::<()>::Continue(())).map_err(failure)?;
        let theirs = fs::read(&pass.output).ok();
        if !self.turns.run(pass, UNWATCHED).is_ok_and(|result| result.succeeded())
            || fs::read(&pass.output).ok() != theirs
        {
            return Err(failure(Fault::WrongResult));
        }
        Ok(ran.continue_value().and_then(|result| result.worker))
    }

    /// Keeps the server from giving this user any result that it has stored so far.
    pub fn forget_results(&self) {
        salt::renew(self.host);
    }

    /// Leaves the cluster alone for a while, because `verify` has found that a result of its jobs was wrong.
    pub fn pause_after_difference(&self) {
        self.report(Fault::Differs);
    }

    fn report(&self, fault: Fault) {
        if self.faults.record(FaultClass::Outage) {
            stderr::say(format!("{} {fault}, so jobs run here for a while; {}", self.title, fault.remedy()));
        }
    }

    fn recall<'j>(
        &'j self,
        job: &'j Job,
        time_in_queue: Option<Duration>,
        monitor: Monitor,
    ) -> Option<Recall<'j>> {
        // The monitor is not called once outputs arrive. If it found the printed IR before the diagnostics had come, it
        // would conclude that the front end has had no warning.
        let Some(time_in_queue) = time_in_queue else { return signals::check().err().map(Recall::Stopped) };
        match signals::check().and_then(|()| monitor(&mut NotStarted)) {
            Err(stop) => Some(Recall::Stopped(stop)),
            Ok(ControlFlow::Break(())) => Some(Recall::Unwanted),
            Ok(ControlFlow::Continue(())) if time_in_queue < TAKE_OVER_AFTER => None,
            Ok(ControlFlow::Continue(())) => self.idle_core(job).map(Recall::IdleCore),
        }
    }

    fn idle_core<'j>(&'j self, job: &'j Job) -> Option<IdleCore<'j>> {
        let _turn = (self.local_jobs > 0).then(|| self.turns.take_if_free())??;
        Some(IdleCore { _turn, booking: self.turns.local.book_if_idle(job, self.local_jobs)?.into() })
    }

    fn run_on(&self, core: IdleCore, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        debug!("cluster: {job} is taken over by an idle core");
        self.turns.local.run_booked(job, Some(*core.booking), monitor)
    }
}

impl Executor for ClusterExecutor<'_> {
    fn run(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        if !job.is_light()
            && self.backlog.is_recent()
            && let Some(core) = self.idle_core(job)
        {
            return self.run_on(core, job, monitor);
        }
        let action = match job.is_light() || !self.faults.recent().is_empty() {
            true => None,
            false => self.packer.pack(job, &self.turns, monitor)?,
        };
        let Some(action) = action else {
            debug!("cluster: {job} is not sent");
            return self.turns.run(job, monitor);
        };
        let tick =
            |queued| self.recall(job, queued, monitor).map_or(ControlFlow::Continue(()), ControlFlow::Break);
        let fault = match self.remote.run(&action, &job.output, tick) {
            Ok(ControlFlow::Continue(result)) => {
                debug!("cluster: {job} has run on {}", result.worker.as_deref().unwrap_or_default());
                if result.usage.cluster.wait > TAKE_OVER_AFTER {
                    self.backlog.note();
                }
                return Ok(result);
            }
            Ok(ControlFlow::Break(Recall::Stopped(stop))) => return Err(stop),
            Ok(ControlFlow::Break(Recall::Unwanted)) => return Ok(JobResult::ended_early()),
            Ok(ControlFlow::Break(Recall::IdleCore(core))) => return self.run_on(core, job, monitor),
            Err(fault) => fault,
        };
        debug!("cluster: for {job}, it {fault}");
        // A failure on a worker is reported only if the job then works here. Otherwise it is the source's error, and
        // the run here gives its diagnostics.
        if fault != Fault::WrongResult {
            self.report(fault);
        }
        job.remove_appended_files();
        let result = self.turns.run(job, monitor)?;
        if fault == Fault::WrongResult && result.succeeded() {
            self.report(fault);
        }
        Ok(result)
    }

    fn width(&self) -> Option<usize> {
        Some(self.settings.width())
    }
}
