//! Runs a command's jobs where there is no cache.

use std::process::ExitStatus;

use crate::{
    config::Config,
    jobs::{
        Bypass, Compile, DeviceLink, Executor, Graph, HostPass, Job, JobResult, Recompile, Slots, Stop,
        has_remote, is_drawn,
    },
    share::{ShareExecutor, Sharing, verbose::Transcript},
    sys::stderr,
    trace::Recorder,
};

/// `verbose` is the command with `-v`, if that has been taken out of `compile`.
pub fn compile(
    compile: &Compile,
    inner: &dyn Executor,
    config: &Config,
    may_share: bool,
    verbose: Option<&Compile>,
    recorder: &Recorder,
) -> Result<ExitStatus, Stop> {
    compile.check_splittable()?;
    let slots = Slots::for_executor(inner, compile, config.cache.jobs);
    let graph = Graph::new(compile)?;
    if graph.passes().any(Job::embeds_arguments) {
        return Err(Bypass::SideOutput.into());
    }
    let transcript = verbose.map(|verbose| Transcript::new(verbose, &graph)).transpose()?;
    let sharing = Sharing::new(&graph, compile, may_share);
    let executor = ShareExecutor { sharing: &sharing, inner, cached: None };
    let finished = sharing.run(&executor, &slots, HostPass::AfterGpuCode)?;
    recorder.add_jobs(&finished, &graph);
    let mut result = graph.join(&finished)?;
    let mut recompile = Recompile::new(compile, config.cache.jobs);
    if let Some(kind) = doubtful(&sharing, &finished)
        && is_drawn(config.verify)
        && !recompile.agrees_with(&result)?
    {
        stderr::say(format!(
            "verify: the {kind} result for {} differs from a fresh compile, so the fresh one is used",
            result.path.display()
        ));
        return recompile.result()?.deliver(compile.host);
    }
    if let Some(transcript) = transcript {
        result.stderr = transcript.around(&graph, &finished);
    }
    result.deliver(compile.host)
}

pub fn link(
    compile: &Compile,
    inner: &dyn Executor,
    config: &Config,
    recorder: &Recorder,
) -> Result<ExitStatus, Stop> {
    let slots = Slots::for_executor(inner, compile, config.cache.jobs);
    let link = DeviceLink::collect(compile)?;
    let sharing = Sharing::new(&link.graph, compile, config.share);
    let executor = ShareExecutor { sharing: &sharing, inner, cached: None };
    let mut finished = sharing.run(&executor, &slots, HostPass::AfterGpuCode)?;
    recorder.add_jobs(&finished, &link.graph);
    if let Some(kind) = doubtful(&sharing, &finished)
        && is_drawn(config.verify)
        && !link.relink(&mut finished, compile, config.cache.jobs)?
    {
        stderr::say(format!(
            "verify: the {kind} code differs from that of a fresh link, so the fresh one is used"
        ));
    }
    link.finish(compile, &finished)
}

/// What `verify` calls a result that is not simply clang's own on this machine.
fn doubtful(sharing: &Sharing, finished: &[(Job, JobResult)]) -> Option<&'static str> {
    has_remote(finished).then_some("cluster's").or(sharing.has_shared().then_some("shared"))
}
