//! The executor that looks a job up, and on a miss has it shared with another target's or run.

use std::sync::Mutex;

use super::{
    context::JobContext,
    counter, link,
    pass::{self, Dependencies},
};
use crate::{
    jobs::{Executor, Job, JobKind, JobResult, Monitor, Stop},
    share::{Cached, ShareExecutor, Sharing},
};

pub struct CacheExecutor<'a> {
    context: &'a JobContext<'a>,
    sharing: &'a Sharing<'a>,
    inner: &'a dyn Executor,
    tally: Mutex<Tally>,
}

/// What the executor has learnt from the jobs of one command.
pub struct Tally {
    pub found_passes: usize,
    pub missed_passes: usize,
    pub found_links: usize,
    /// The dependencies of each pass. This is `None` if any pass has no input manifest, so that the command cannot be
    /// stored whole.
    pub dependencies: Option<Vec<Dependencies>>,
}

impl<'a> CacheExecutor<'a> {
    pub fn new(context: &'a JobContext<'a>, sharing: &'a Sharing<'a>, inner: &'a dyn Executor) -> Self {
        let tally =
            Tally { found_passes: 0, missed_passes: 0, found_links: 0, dependencies: Some(Vec::new()) };
        Self { context, sharing, inner, tally: Mutex::new(tally) }
    }

    pub fn into_tally(self) -> Tally {
        self.tally.into_inner().unwrap()
    }

    fn on_miss(&self) -> ShareExecutor<'_> {
        ShareExecutor { sharing: self.sharing, inner: self.inner, cached: Some(self) }
    }

    fn pass(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        let (result, tier, dependencies) = pass::run(job, self.context, &self.on_miss(), monitor)?;
        let is_miss = tier == counter::PASS_COMPILED;
        let tier = if is_miss && result.is_shared() { counter::PASS_SHARED } else { tier };
        if result.succeeded() {
            self.context.storage.count(tier);
        }
        let mut tally = self.tally.lock().unwrap();
        *(if is_miss { &mut tally.missed_passes } else { &mut tally.found_passes }) += 1;
        tally.dependencies = tally.dependencies.take().zip(dependencies).map(|(mut all, part)| {
            all.push(part);
            all
        });
        Ok(result)
    }

    fn link(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        let storage = self.context.storage;
        let key = link::key(job, self.context)?;
        if let Some(reused) = link::look_up(job, self.context, &key) {
            storage.count(counter::LINK_HIT);
            self.tally.lock().unwrap().found_links += 1;
            return Ok(reused.restore(job)?);
        }
        let result = self.on_miss().run(job, monitor)?;
        if result.succeeded() {
            storage.count(if result.is_shared() { counter::LINK_SHARED } else { counter::LINK_RUN });
            let (key, stamps) = key;
            self.context.save(job, &result, stamps).inspect(|(cached, _)| storage.put(&key, cached, &[]));
        }
        Ok(result)
    }
}

impl Executor for CacheExecutor<'_> {
    fn run(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        match job.kind {
            JobKind::Pass => self.pass(job, monitor),
            JobKind::Link => self.link(job, monitor),
            // A bundler is too quick to be worth an entry. A linker wrapper that is not split depends on all targets.
            JobKind::Bundle | JobKind::LinkerWrapper => self.inner.run(job, monitor),
        }
    }
}

impl Cached for CacheExecutor<'_> {
    fn find(&self, job: &Job) -> Option<(Vec<u8>, JobResult)> {
        let reused = match job.kind {
            JobKind::Pass => pass::find_directly(job, self.context, self.inner).ok()?,
            _ => link::find(job, self.context)?,
        };
        Some((reused.output, reused.result))
    }
}
