//! Runs a compile or an `-fgpu-rdc` link as jobs, checks the result if `verify` asks for that, and delivers it.

use std::{path::Path, process::ExitStatus};

use crate::{
    cache::{Cache, CachedRun},
    cluster::ClusterExecutor,
    config::Config,
    jobs::{Compile, CompileResult, DeviceLink, Executor, FinishedJobs, Graph, Recompile, Slots, Stop},
    share::{Sharing, verbose::Transcript},
    sys::{file_stat::Moment, stderr},
    trace::Recorder,
    wrapper::uncached,
};

pub struct Split<'a> {
    pub config: &'a Config,
    pub recorder: &'a Recorder<'a>,
    pub cache: Option<&'a Cache<'a>>,
    pub cluster: Option<&'a ClusterExecutor<'a>>,
    pub may_share: bool,
    /// Whether this command has been drawn for `verify`.
    pub is_verified: bool,
}

/// The jobs of a command after they have run.
struct Run<'a> {
    finished: FinishedJobs,
    cached: Option<CachedRun<'a>>,
    has_shared: bool,
}

impl Run<'_> {
    fn has_used_cluster(&self) -> bool {
        self.finished.iter().any(|(_, result)| result.usage.cluster.actions > 0)
    }

    /// Whether the result is anything but clang's own on this machine, so that `verify` has something to check.
    fn may_differ(&self) -> bool {
        self.has_shared || self.has_used_cluster() || self.cached.as_ref().is_some_and(CachedRun::has_hits)
    }
}

impl Split<'_> {
    /// `verbose` is the command with `-v`, if that option has been taken out of `compile`.
    pub fn compile(&self, compile: &Compile, verbose: Option<&Compile>) -> Result<ExitStatus, Stop> {
        compile.check_splittable()?;
        let (slots, before_driver) = (self.slots(compile), Moment::now());
        let mut recompile = Recompile::new(compile, self.config.cache.jobs);
        let mut is_wrong = false;
        if let Some(cache) = self.cache.filter(|_| self.is_verified && verbose.is_none())
            && let Some(hit) = cache.look_up(compile)
        {
            if self.confirms(recompile.gives(hit.object().ok(), hit.depfile_text(), hit.stderr())?) {
                return cache.deliver(&hit, compile);
            }
            // The jobs are looked up all the same, which shows the cache the other entries that it has to drop.
            is_wrong = true;
        }

        let graph = Graph::new(compile)?;
        let transcript = verbose.map(|verbose| Transcript::new(verbose, &graph)).transpose()?;
        let run = self.run_jobs(compile, &graph, &slots)?;
        let joined = graph.join(&run.finished)?;
        let differs = is_wrong
            || self.is_verified && run.may_differ() && !self.confirms(recompile.agrees_with(&joined)?);
        if is_wrong || differs && !recompile.reads_the_clock()? {
            self.report_difference(&run, &joined.path);
        }
        let result = if differs { recompile.result()? } else { &joined };
        let status = match transcript.filter(|_| !differs) {
            Some(transcript) => {
                let stderr = transcript.around(&graph, &run.finished);
                CompileResult { stderr, ..result.clone() }.deliver(compile.host)?
            }
            None => result.deliver(compile.host)?,
        };
        if let Some(cached) = run.cached {
            cached.store(result, &run.finished, before_driver);
        }
        Ok(status)
    }

    pub fn link(&self, compile: &Compile) -> Result<ExitStatus, Stop> {
        let slots = self.slots(compile);
        let link = DeviceLink::collect(compile)?;
        let run = self.run_jobs(compile, &link.graph, &slots)?;
        if !self.is_verified || !run.may_differ() {
            return link.finish(compile, &run.finished);
        }
        let (fresh, is_same) = link.relink(compile, self.config.cache.jobs)?;
        if !self.confirms(is_same) {
            self.report_difference(&run, compile.subject());
        }
        link.finish(compile, &fresh)
    }

    /// The executor for the jobs that neither the cache nor sharing can give.
    fn inner<'c>(&'c self, compile: &'c Compile) -> &'c dyn Executor {
        self.cluster.map_or(&compile.local as &dyn Executor, |cluster| cluster)
    }

    fn slots(&self, compile: &Compile) -> Slots {
        Slots::for_executor(self.inner(compile), compile, self.config.cache.jobs)
    }

    fn run_jobs<'c>(
        &'c self,
        compile: &'c Compile,
        graph: &'c Graph,
        slots: &Slots,
    ) -> Result<Run<'c>, Stop> {
        let (sharing, inner) = (Sharing::new(graph, compile, self.may_share), self.inner(compile));
        let through_cache = self.cache.map(|cache| cache.run_jobs(compile, &sharing, inner, slots));
        let (finished, cached) = match through_cache.transpose()?.flatten() {
            Some((finished, cached)) => (finished, Some(cached)),
            None => (uncached::run_jobs(&sharing, inner, slots)?, None),
        };
        self.recorder.add_jobs(&finished, graph);
        Ok(Run { finished, cached, has_shared: sharing.has_shared() })
    }

    /// Counts a fresh result that is the same as the one in doubt, and returns `is_same`.
    fn confirms(&self, is_same: bool) -> bool {
        self.cache.filter(|_| is_same).inspect(|cache| cache.note_verified());
        is_same
    }

    /// Says that a result was wrong, and keeps the cache and the cluster from giving it again.
    fn report_difference(&self, run: &Run, output: &Path) {
        let (origin, entries) = match self.cache.map(Cache::drop_used_entries) {
            Some(true) => ("cached", "; its entries are dropped"),
            Some(false) => ("cached", "; its entries stay, as the cache is read-only"),
            None if run.has_used_cluster() => ("cluster's", ""),
            None => ("shared", ""),
        };
        stderr::say(format!(
            "verify: the {origin} result for {} differs from a fresh compile, so the fresh one is used{entries}",
            output.display()
        ));
        if let Some(cluster) = self.cluster {
            // A wrong entry in the cache may have come from the cluster in an earlier build.
            cluster.forget_results();
            if run.has_used_cluster() {
                cluster.pause_after_difference();
            }
        }
    }
}
