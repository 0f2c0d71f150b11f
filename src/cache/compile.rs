//! The cache as one command sees it: the command's own entry, the entries of its jobs, and the counts.

use std::{cell::Cell, process::ExitStatus};

use tracing::debug;

use super::{
    command_entry::CommandEntry,
    command_inputs::CommandInputs,
    command_key,
    context::JobContext,
    counter::{self, Counter},
    driver_inputs::driver_inputs,
    executor::{CacheExecutor, Tally},
    last_command::LastCommand,
    location::Location,
    manifest::FileHasher,
    pass::Dependencies,
    storage::Storage,
};
use crate::{
    config::Config,
    jobs::{Compile, CompileResult, Executor, FinishedJobs, HostPass, Slots, Stop},
    share::Sharing,
    sys::{file_stat::Moment, host::Host},
    trace::{Recorder, SavedJob},
};

pub struct Cache<'a> {
    storage: Storage<'a>,
    recorder: &'a Recorder<'a>,
    /// The one counter that the command as a whole raises, if it finishes as jobs or as a hit.
    outcome: Cell<Option<Counter>>,
}

/// What the cache has learnt from running a command's jobs, and needs for storing the command.
pub struct CachedRun<'a> {
    cache: &'a Cache<'a>,
    context: JobContext<'a>,
    tally: Tally,
}

impl<'a> Cache<'a> {
    /// Returns `None` if the cache is off.
    pub fn open(config: &'a Config, host: &'a Host, recorder: &'a Recorder<'a>) -> Option<Self> {
        Some(Self { storage: Storage::open(&config.cache, host)?, recorder, outcome: Cell::default() })
    }

    /// Delivers the outputs of a command that has run before, and closes the cache. The plan's ID may still be pending.
    /// Without such a hit, the error is the cache, which is still open.
    pub fn deliver_whole(self, compile: &Compile) -> Result<ExitStatus, Box<Self>> {
        if compile.check_splittable().is_ok()
            && let Some(hit) = self.look_up(compile)
            && let served @ Ok(status) = self.deliver(&hit, compile)
        {
            self.close(&served);
            return Ok(status);
        }
        Err(self.into())
    }

    /// Finds the entry for the whole command. The log gets every reason for a miss, and the trace the first.
    pub fn look_up(&self, compile: &Compile) -> Option<CommandEntry> {
        let hasher = FileHasher::new(&self.storage, Moment::now());
        match CommandEntry::look_up(compile, &self.storage, &hasher) {
            Ok(entry) => Some(entry),
            Err(reasons) => {
                reasons.iter().for_each(|reason| debug!("cache: {reason}"));
                self.recorder.note_miss(|| match reasons.first() {
                    Some(reason) => Some(reason.to_string()),
                    None => LastCommand::changed_option(compile, &self.storage)
                        .map(|option| format!("options differ: {option}")),
                });
                None
            }
        }
    }

    pub fn deliver(&self, hit: &CommandEntry, compile: &Compile) -> Result<ExitStatus, Stop> {
        let status = hit.deliver(compile.host)?;
        self.recorder.add_saved(&hit.jobs);
        self.outcome.set(Some(counter::COMMAND_HIT));
        Ok(status)
    }

    /// Takes from the cache the jobs that it has, and leaves the others to `sharing` and `inner`. If the jobs cannot
    /// be cached, this notes why, runs nothing and returns `None`.
    pub fn run_jobs<'c>(
        &'c self,
        compile: &'c Compile,
        sharing: &Sharing<'c>,
        inner: &dyn Executor,
        slots: &Slots,
    ) -> Result<Option<(FinishedJobs, CachedRun<'c>)>, Stop> {
        let context = match JobContext::new(compile, sharing.graph, &self.storage) {
            Err(Stop::Bypass(reason)) => {
                self.recorder.note_bypass(Counter::from(reason).event());
                self.outcome.set(Some(reason.into()));
                return Ok(None);
            }
            context => context?,
        };
        let executor = CacheExecutor::new(&context, sharing, inner);
        let finished = sharing.run(&executor, slots, HostPass::AroundPlaceholder)?;
        let tally = executor.into_tally();
        sharing.outcomes().into_iter().for_each(|outcome| self.storage.count(outcome.into()));
        self.outcome.set(Some(match (tally.found_passes, tally.missed_passes) {
            // Only an `-fgpu-rdc` link has no pass.
            (0, 0) => counter::COMMAND_LINK,
            (_, 0) => counter::COMMAND_ASSEMBLED,
            (0, _) => counter::COMMAND_MISS,
            _ => counter::COMMAND_PARTIAL,
        }));
        Ok(Some((finished, CachedRun { cache: self, context, tally })))
    }

    /// Counts a result that a fresh compile has confirmed.
    pub fn note_verified(&self) {
        self.storage.count(counter::VERIFIED);
    }

    /// Counts a result that a fresh compile has refuted, and drops every entry that the command has used, since any of
    /// them may be the wrong one. Returns false if the cache is read-only, and so keeps them.
    pub fn drop_used_entries(&self) -> bool {
        self.storage.count(counter::DIFFERED);
        self.storage.drop_used()
    }

    /// Counts the command by how it was `served`, and saves the counts.
    pub fn close(self, served: &Result<ExitStatus, Stop>) {
        let counter = match served {
            Ok(_) => self.outcome.get(),
            Err(Stop::Bypass(reason)) => Some((*reason).into()),
            Err(Stop::Cancelled | Stop::Failed(_)) => None,
        };
        counter.inspect(|counter| self.storage.count(*counter));
        self.storage.close();
    }
}

impl CachedRun<'_> {
    pub fn has_hits(&self) -> bool {
        self.tally.found_passes + self.tally.found_links > 0
    }

    /// Stores a compile's result under the command's key, for the next call to find with no process started.
    /// `before_driver` is a moment before the driver listed the jobs.
    pub fn store(mut self, result: &CompileResult, finished: &FinishedJobs, before_driver: Moment) {
        if !result.status.success() {
            return self.cache.outcome.set(Some(counter::COMMAND_FAILED));
        }
        let (passes, JobContext { compile, storage, .. }) = (self.tally.dependencies.take(), &self.context);
        passes.and_then(|passes| self.store_entry(passes, result, finished, before_driver));
        LastCommand::store(compile, storage);
    }

    fn store_entry(
        &self,
        passes: Vec<Dependencies>,
        result: &CompileResult,
        finished: &FinishedJobs,
        before_driver: Moment,
    ) -> Option<()> {
        let context @ JobContext { compile, graph, storage, hasher, .. } = &self.context;
        let driver = driver_inputs(graph, compile, &FileHasher::new(storage, before_driver))?;
        let (portable, location) = command_key::portable(compile, hasher).unzip();
        let location = location.unwrap_or_else(|| Location::new(&compile.host.cwd));
        let inputs = CommandInputs::new(passes, driver, location, context)?;
        let entry = CommandEntry::new(inputs, result, SavedJob::all_of(finished, graph), graph, compile)?;
        entry.store(compile, portable.as_ref(), storage);
        Some(())
    }
}
