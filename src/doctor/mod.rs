//! `rocwrap doctor`: what was found, what is wrong, and how to fix it.

mod cluster;
mod cmake_cache;
mod generated;
mod launchers;
mod libraries;
mod mixed;
mod parts;
mod report;
mod support;
mod targets;
mod tensile;
mod test_build;
mod wrong_paths;

use std::cmp::Reverse;

use camino::Utf8PathBuf;
pub(crate) use report::Report;

use crate::{
    context::Context,
    error::Result,
    finding::{Finding, Severity},
    project::Project,
    sys::host::Host,
    target::sysfs,
};

/// What to check besides the toolchain.
pub(crate) struct Checks<'a> {
    /// Generated toolchains and CMake build directories to check besides those in use.
    pub dirs: &'a [Utf8PathBuf],
    /// Whether to compile and link a test kernel.
    pub build: bool,
    pub project: &'a dyn Project,
}

/// Runs every check. `progress` is given a line of text as each test build starts.
pub(crate) fn examine(host: Host, checks: &Checks, progress: &(dyn Fn(&str) + Sync)) -> Result<Report> {
    let mut findings = Vec::new();
    let context = Context::load(host.clone())?;
    let config = context.config.clone();
    let context = wrong_paths::remove(context, &mut findings)?;
    let toolchain = context.toolchain()?;
    findings.extend(parts::check(toolchain, &context.host));
    findings.extend(mixed::check(toolchain, &context.host));
    let can_build = checks.build && findings.iter().all(|it| it.severity != Severity::Error);

    let selection = targets::select(&context, &mut findings);
    let targets = selection.as_ref().map(|selection| selection.targets.as_slice());
    findings.extend(targets.iter().flat_map(|targets| targets::check(targets, toolchain, &context)));
    findings.extend(launchers::check(&context, checks.dirs));
    findings.extend(generated::check(&context, checks.dirs)?);
    // A check that cannot run becomes one more finding, because the other findings often explain it.
    let not_checked = |error| vec![Finding::from_error("project-not-checked", Severity::Error, error)];
    findings.extend(checks.project.check(&context).unwrap_or_else(not_checked));

    let libraries = libraries::examine_all(toolchain, &context.host, targets.unwrap_or_default());
    findings.extend(libraries.iter().flat_map(libraries::findings));
    let test_builds = if can_build { test_build::run(&context, targets, progress)? } else { Vec::new() };
    findings.extend(test_build::findings(&test_builds));
    if let Some(built) = test_builds.iter().find(|it| it.error.is_none() && config.cluster.url.is_some()) {
        progress("compiling a kernel in the cluster");
        findings.push(cluster::check(&context, &built.target));
    }

    findings.sort_by_key(|finding| Reverse(finding.severity));
    Ok(Report {
        toolchain: toolchain.clone(),
        gpus: sysfs::gpus(&host),
        selection,
        test_builds,
        libraries,
        findings,
        config,
        host,
    })
}
