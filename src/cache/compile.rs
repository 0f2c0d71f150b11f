//! Serves one command from the cache, whole or job by job.

use std::{path::Path, process::ExitStatus, sync::atomic::Ordering::Relaxed};

use tracing::debug;

use super::{
    command_entry::CommandEntry,
    command_inputs::CommandInputs,
    command_key,
    context::JobContext,
    counter::{self, Counter},
    driver_inputs::driver_inputs,
    executor::CacheExecutor,
    last_command::LastCommand,
    location::Location,
    manifest::{FileHasher, InputManifest},
    pass::Dependencies,
    storage::Storage,
};
use crate::{
    config::Config,
    jobs::{
        Compile, CompileResult, DeviceLink, Executor, Graph, HostPass, Recompile, Slots, Stop, has_remote,
        is_drawn,
    },
    share::{Sharing, verbose::Transcript},
    sys::{host::Host, stderr},
    trace::{Recorder, SavedJob},
};

pub struct Cache<'a> {
    config: &'a Config,
    storage: Storage<'a>,
    recorder: &'a Recorder<'a>,
    /// Whether this command has been drawn for `verify`.
    is_verified: bool,
}

impl<'a> Cache<'a> {
    /// Returns `None` if the cache is off.
    pub fn open(config: &'a Config, host: &'a Host, recorder: &'a Recorder<'a>) -> Option<Self> {
        Some(Self {
            config,
            storage: Storage::open(&config.cache, host)?,
            recorder,
            is_verified: is_drawn(config.verify),
        })
    }

    /// Delivers the outputs of a command that has run before. The plan's ID may still be pending. Without such a hit
    /// the cache comes back, for [`Self::compile`].
    pub fn deliver_whole(self, compile: &Compile) -> Result<ExitStatus, Box<Self>> {
        let hit = (!self.is_verified && compile.check_splittable().is_ok())
            .then(|| self.look_up(compile))
            .flatten();
        let Some(Ok(status)) = hit.map(|hit| self.deliver(&hit, compile)) else { return Err(self.into()) };
        self.storage.count(counter::COMMAND_HIT);
        self.storage.close();
        Ok(status)
    }

    fn look_up(&self, compile: &Compile) -> Option<CommandEntry> {
        let found = CommandEntry::look_up(compile, &self.storage, &FileHasher::starting_now(&self.storage));
        let reasons = found.as_ref().err().into_iter().flatten();
        reasons.clone().for_each(|reason| debug!("cache: {reason}"));
        reasons.take(1).for_each(|reason| self.recorder.note_miss(reason));
        found.ok()
    }

    fn deliver(&self, hit: &CommandEntry, compile: &Compile) -> Result<ExitStatus, Stop> {
        hit.deliver(compile.host).inspect(|_| self.recorder.add_saved(&hit.jobs))
    }

    /// Delivers the command's outputs, and has `inner` run the jobs that are not in the cache. `verbose` is the
    /// command with `-v`, if that has been taken out of `compile`.
    pub fn compile(
        self,
        compile: &Compile,
        inner: &dyn Executor,
        may_share: bool,
        verbose: Option<&Compile>,
    ) -> Result<ExitStatus, Stop> {
        let served = self.serve(compile, inner, may_share, verbose);
        self.close(served)
    }

    /// Runs an `-fgpu-rdc` link, and has `inner` generate the code that is not in the cache.
    pub fn link(self, compile: &Compile, inner: &dyn Executor, may_share: bool) -> Result<ExitStatus, Stop> {
        let served = self.serve_link(compile, inner, may_share);
        self.close(served)
    }

    fn close(self, served: Result<(Counter, ExitStatus), Stop>) -> Result<ExitStatus, Stop> {
        match served {
            Ok((counter, _)) => self.storage.count(counter),
            Err(Stop::Bypass(reason)) => self.storage.count(reason.into()),
            Err(Stop::Cancelled | Stop::Failed(_)) => {}
        }
        self.storage.close();
        served.map(|(_, status)| status)
    }

    fn serve_link(
        &self,
        compile: &Compile,
        inner: &dyn Executor,
        may_share: bool,
    ) -> Result<(Counter, ExitStatus), Stop> {
        let slots = Slots::for_executor(inner, compile, self.config.cache.jobs);
        let link = DeviceLink::collect(compile)?;
        let (counter, mut finished, has_reused) = match JobContext::new(compile, &link.graph, &self.storage) {
            Err(Stop::Bypass(reason)) => {
                self.recorder.note_bypass(Counter::from(reason).event());
                (reason.into(), link.graph.run_jobs(inner, &slots, HostPass::AfterGpuCode)?, false)
            }
            context => {
                let (context, sharing) = (context?, Sharing::new(&link.graph, compile, may_share));
                let executor = CacheExecutor::new(&context, &sharing, inner);
                let finished = sharing.run(&executor, &slots, HostPass::AfterGpuCode)?;
                sharing.outcomes().into_iter().for_each(|outcome| self.storage.count(outcome.into()));
                (
                    counter::COMMAND_LINK,
                    finished,
                    executor.into_tally().found_links > 0 || sharing.has_shared(),
                )
            }
        };
        self.recorder.add_jobs(&finished, &link.graph);
        if self.is_verified
            && (has_reused || has_remote(&finished))
            && !self.verified(link.relink(&mut finished, compile, self.config.cache.jobs)?)
        {
            self.drop_entries(compile.invocation.output.as_deref().unwrap_or("a.out".as_ref()).as_ref());
        }
        Ok((counter, link.finish(compile, &finished)?))
    }

    fn serve(
        &self,
        compile: &Compile,
        inner: &dyn Executor,
        may_share: bool,
        verbose: Option<&Compile>,
    ) -> Result<(Counter, ExitStatus), Stop> {
        compile.check_splittable()?;
        let (storage, is_verified) = (&self.storage, self.is_verified);
        // This one starts before the driver runs, so that it notices a change to what the driver reads.
        let driver_hasher = FileHasher::starting_now(storage);
        let hit = (is_verified && verbose.is_none()).then(|| self.look_up(compile)).flatten();
        let slots = Slots::for_executor(inner, compile, self.config.cache.jobs);
        let mut recompile = Recompile::new(compile, self.config.cache.jobs);
        if let Some(hit) = &hit
            && self.verified(recompile.gives(hit.object().ok(), hit.depfile_text(), hit.stderr())?)
        {
            return Ok((counter::COMMAND_HIT, self.deliver(hit, compile)?));
        }

        let graph = Graph::new(compile)?;
        let transcript = verbose.map(|verbose| Transcript::new(verbose, &graph)).transpose()?;
        let context = match JobContext::new(compile, &graph, storage) {
            Err(Stop::Bypass(reason)) if transcript.is_none() => {
                let finished = graph.run_jobs(inner, &slots, HostPass::AfterGpuCode)?;
                self.recorder.note_bypass(Counter::from(reason).event());
                self.recorder.add_jobs(&finished, &graph);
                return Ok((reason.into(), graph.join(&finished)?.deliver(compile.host)?));
            }
            context => context?,
        };
        let sharing = Sharing::new(&graph, compile, may_share);
        let executor = CacheExecutor::new(&context, &sharing, inner);
        let finished = sharing.run(&executor, &slots, HostPass::AroundPlaceholder)?;
        self.recorder.add_jobs(&finished, &graph);
        let assembled = graph.join(&finished)?;
        let tally = executor.into_tally();
        sharing.outcomes().into_iter().for_each(|outcome| storage.count(outcome.into()));
        let has_reused =
            tally.found_passes + tally.found_links > 0 || sharing.has_shared() || has_remote(&finished);
        let may_compare = is_verified && has_reused && !context.has_read_the_clock.load(Relaxed);
        // A whole hit comes this far only if it was wrong. Putting the object together has shown its other entries.
        let is_wrong = hit.is_some() || may_compare && !self.verified(recompile.agrees_with(&assembled)?);
        let result = if is_wrong { recompile.result()? } else { &assembled };
        if is_wrong {
            self.drop_entries(&result.path);
        }
        let stderr = transcript
            .map_or_else(|| result.stderr.clone(), |transcript| transcript.around(&graph, &finished));
        let status = CompileResult { stderr, ..result.clone() }.deliver(compile.host)?;

        if let Some((passes, driver)) = tally.dependencies.zip(driver_inputs(&graph, compile, &driver_hasher))
        {
            self.store(passes, driver, result, SavedJob::all_of(&finished, &graph), &context);
        }
        if status.success() {
            LastCommand::store(compile, storage);
        }
        let counter = match (tally.found_passes, tally.missed_passes) {
            _ if !status.success() => counter::COMMAND_FAILED,
            (_, 0) => counter::COMMAND_ASSEMBLED,
            (0, _) => counter::COMMAND_MISS,
            _ => counter::COMMAND_PARTIAL,
        };
        Ok((counter, status))
    }

    /// Counts a result that a fresh compile has confirmed.
    fn verified(&self, is_same: bool) -> bool {
        if is_same {
            self.storage.count(counter::VERIFIED);
        }
        is_same
    }

    /// Drops every entry that the command has used, since any of them may be the wrong one, and says so.
    fn drop_entries(&self, output: &Path) {
        self.storage.count(counter::DIFFERED);
        let fate = if self.storage.drop_used() { "are dropped" } else { "stay, as the cache is read-only" };
        stderr::say(format!(
            "verify: the cached result for {} differs from a fresh compile, so the fresh one is used; its entries {fate}",
            output.display()
        ));
    }

    /// Stores the result under the command's key, for the next call to find with no process started.
    fn store(
        &self,
        passes: Vec<Dependencies>,
        driver: InputManifest,
        result: &CompileResult,
        jobs: Vec<SavedJob>,
        context: &JobContext,
    ) {
        let compile = context.compile;
        let (portable, location) = command_key::portable(compile, &context.hasher).unzip();
        let location = location.unwrap_or_else(|| Location::new(&compile.host.cwd));
        let inputs = CommandInputs::new(passes, driver, location, context);
        if let Some(entry) =
            inputs.and_then(|inputs| CommandEntry::new(inputs, result, jobs, context.graph, compile))
        {
            entry.store(compile, portable.as_ref(), &self.storage);
        }
    }
}
