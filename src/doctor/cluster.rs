//! Checks the cluster by having a worker compile one pass of the test kernel.

use std::fs;

use super::test_build;
use crate::{
    cluster::ClusterExecutor,
    context::Context,
    error::{Error, Result},
    finding::{Finding, Severity},
    jobs::{Compile, Graph},
    target::Target,
    wrapper::persona::Persona,
};

/// The check fails if no worker has finished the pass after this many seconds.
const TIMEOUT: u64 = 120;

/// `target` must be one for which the local test build succeeded, so that a failure can be put down to the cluster.
pub fn check(context: &Context, target: &Target) -> Finding {
    match run_pass(context, target) {
        Ok(worker) => {
            let worker = worker.map_or("a worker".into(), |name| format!("the worker {name:?}"));
            let cause = format!(
                "{worker} compiled a test kernel for {target}, and got the same bytes as this machine"
            );
            Finding::new("cluster-works", Severity::Note, cause, "")
        }
        Err(error) => Finding::from_error("cluster-failed", Severity::Error, error),
    }
}

fn run_pass(context: &Context, target: &Target) -> Result<Option<String>> {
    // The directory's name is new each time and is part of the command, so the server cannot answer from its action
    // cache.
    let dir = tempfile::tempdir().map_err(|error| Error::io("create", "a temporary directory", error))?;
    let source = dir.path().join("kernel.hip");
    fs::write(&source, test_build::PROGRAM).map_err(|error| Error::io("write", &source, error))?;
    let mut context = test_build::context_for(target, &context.host)?;
    context.config.cluster.timeout = Some(context.config.cluster.job_timeout().as_secs().min(TIMEOUT));
    let not_split = || {
        Error::new("a compile with these settings cannot be sent to the cluster")
            .remedy("check `flags` in the config")
    };
    let plan =
        Persona::Rocwrap.answer(vec!["-c".into(), source.into()], &context)?.plan.ok_or_else(not_split)?;
    let compile = Compile::new(&plan, &context.host);
    let graph = Graph::new(&compile).map_err(|_| not_split())?;
    let (cluster, pass) =
        ClusterExecutor::new(&context.config, &compile).zip(graph.passes().next()).ok_or_else(not_split)?;
    fs::create_dir_all(pass.output.parent().unwrap_or(graph.scratch()))
        .map_err(|error| Error::io("write", &pass.output, error))?;
    cluster.check(pass)
}
