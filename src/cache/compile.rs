//! Serves one command from the cache, whole or job by job.

use std::{fs, process::ExitStatus, sync::atomic::Ordering::Relaxed};

use super::{
    command_entry::CommandEntry,
    command_key,
    context::JobContext,
    counter::{self, Counter},
    driver_inputs::driver_inputs,
    executor::CacheExecutor,
    key::Digest,
    manifest::{FileHasher, InputManifest},
    options,
    storage::Storage,
    tools::Tools,
    verify::{self, Recompile},
};
use crate::{
    config::Config,
    jobs::{Compile, CompileResult, Executor, Graph, HostPass, Slots, Stop},
    sys::host::Host,
};

pub struct Cache<'a> {
    config: &'a Config,
    storage: Storage<'a>,
}

impl<'a> Cache<'a> {
    /// Returns `None` if the cache is off.
    pub fn open(config: &'a Config, host: &'a Host) -> Option<Self> {
        Some(Self { config, storage: Storage::open(&config.cache, host)? })
    }

    /// Delivers the command's outputs, and has `inner` run the jobs that are not in the cache.
    pub fn compile(self, compile: &Compile, inner: &dyn Executor) -> Result<ExitStatus, Stop> {
        let served = self.serve(compile, inner);
        match served {
            Ok((counter, _)) => self.storage.count(counter),
            Err(Stop::Bypass(reason)) => self.storage.count(reason.into()),
            Err(Stop::Cancelled) => {}
        }
        self.storage.close();
        served.map(|(_, status)| status)
    }

    fn serve(&self, compile: &Compile, inner: &dyn Executor) -> Result<(Counter, ExitStatus), Stop> {
        compile.check_splittable()?;
        let (storage, key) = (&self.storage, command_key::of(compile));
        // This one starts before the driver runs, so that it notices a change to what the driver reads.
        let driver_hasher = FileHasher::starting_now(storage);
        let hit = CommandEntry::look_up(&key, compile, storage, &driver_hasher);
        let is_verified = verify::is_drawn(self.config.verify);
        if let Some(hit) = hit.as_ref().filter(|_| !is_verified) {
            return Ok((counter::COMMAND_HIT, hit.deliver(compile.host)?));
        }
        let slots = Slots::new(compile, self.config.cache.jobs);
        let mut recompile = Recompile::new(compile, inner, &slots, storage);
        if let Some(hit) = &hit
            && recompile.agrees_with_hit(hit)?
        {
            return Ok((counter::COMMAND_HIT, hit.deliver(compile.host)?));
        }

        let graph = Graph::new(compile)?;
        let context = match self.context(compile, &graph, inner) {
            Err(Stop::Bypass(reason)) => {
                let result = graph.run(inner, &slots, HostPass::AfterGpuCode)?;
                return Ok((reason.into(), result.deliver(compile.host)?));
            }
            context => context?,
        };
        let executor = CacheExecutor::new(&context);
        let assembled = graph.run(&executor, &slots, HostPass::AroundPlaceholder)?;
        let tally = executor.into_tally();
        let may_compare = is_verified && tally.hits > 0 && !context.has_read_the_clock.load(Relaxed);
        // A whole hit comes this far only if it was wrong. Putting the object together has shown its other entries.
        let is_wrong = hit.is_some() || may_compare && !recompile.agrees_with(&assembled)?;
        let result = if is_wrong { recompile.drop_entries()? } else { &assembled };
        let status = result.deliver(compile.host)?;

        let manifest = tally.manifest.zip(driver_inputs(&graph, compile, &driver_hasher));
        if let Some((mut manifest, driver_inputs)) = manifest {
            manifest.merge(driver_inputs);
            self.store(&key, manifest, result, &context);
        }
        let counter = match tally.compiled_passes {
            _ if !status.success() => counter::COMMAND_FAILED,
            0 => counter::COMMAND_ASSEMBLED,
            compiled if compiled < graph.passes().count() => counter::COMMAND_PARTIAL,
            _ => counter::COMMAND_MISS,
        };
        Ok((counter, status))
    }

    /// Fails with the reason if these jobs cannot be cached.
    fn context<'c>(
        &'c self,
        compile: &'c Compile,
        graph: &'c Graph,
        inner: &'c dyn Executor,
    ) -> Result<JobContext<'c>, Stop> {
        graph.jobs.iter().try_for_each(|job| options::check_cacheable(job, graph.scratch()))?;
        // This one starts after the driver, so that a header which the build has only just made is old enough.
        let hasher = FileHasher::starting_now(&self.storage);
        let tools = Tools::identify(graph, compile, &self.storage, &hasher)?;
        Ok(JobContext {
            compile,
            graph,
            inner,
            storage: &self.storage,
            hasher,
            tools,
            has_read_the_clock: false.into(),
        })
    }

    /// Stores the result under the command's key, for the next call to find with no process started.
    fn store(&self, key: &Digest, mut manifest: InputManifest, result: &CompileResult, context: &JobContext) {
        manifest.merge(context.tools.files.clone());
        manifest.merge(context.tools.search.clone());
        let object = result.object.as_ref().and_then(|object| fs::read(object).ok());
        if let Some(entry) =
            object.and_then(|object| CommandEntry::new(manifest, result, &object, context.compile))
        {
            entry.store(key, &self.storage);
        }
    }
}
