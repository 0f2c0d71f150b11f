//! The executor that looks a job up, and on a miss has another executor run it.

use std::sync::Mutex;

use super::{context::JobContext, counter, manifest::InputManifest, pass};
use crate::jobs::{Executor, Job, JobKind, JobResult, Monitor, Stop};

pub struct CacheExecutor<'a> {
    context: &'a JobContext<'a>,
    tally: Mutex<Tally>,
}

/// What the executor has learnt from the jobs of one command.
pub struct Tally {
    /// The number of passes and links that came from the cache.
    pub hits: usize,
    pub compiled_passes: usize,
    /// All that the passes have read. It is `None` if only running a pass again can tell whether it is the same.
    pub manifest: Option<InputManifest>,
}

impl<'a> CacheExecutor<'a> {
    pub fn new(context: &'a JobContext<'a>) -> Self {
        let tally = Tally { hits: 0, compiled_passes: 0, manifest: Some(InputManifest::default()) };
        Self { context, tally: Mutex::new(tally) }
    }

    pub fn into_tally(self) -> Tally {
        self.tally.into_inner().unwrap()
    }

    fn pass(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        let (result, tier, manifest) = pass::run(job, self.context, monitor)?;
        if result.succeeded() {
            self.context.storage.count(tier);
        }
        let mut tally = self.tally.lock().unwrap();
        *(if tier == counter::PASS_COMPILED { &mut tally.compiled_passes } else { &mut tally.hits }) += 1;
        tally.manifest = tally.manifest.take().zip(manifest).map(|(mut all, part)| {
            all.merge(part);
            all
        });
        Ok(result)
    }

    /// A link reads nothing but the outputs of other jobs, so its key covers all of its inputs.
    fn link(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        let JobContext { storage, inner, .. } = self.context;
        let key = self.context.key(job, &job.args)?.finish();
        if let Some(result) = self.context.look_up(job, &key) {
            storage.count(counter::LINK_HIT);
            self.tally.lock().unwrap().hits += 1;
            return Ok(result);
        }
        let result = inner.run(job, monitor)?;
        if result.succeeded() {
            storage.count(counter::LINK_RUN);
            self.context.save(job, &result).inspect(|cached| storage.put(&key, cached, &[]));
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
            JobKind::Bundle | JobKind::LinkerWrapper => self.context.inner.run(job, monitor),
        }
    }
}
