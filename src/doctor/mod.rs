//! `rocwrap doctor`: what was found, what is wrong, and how to fix it.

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
pub use report::Report;

use crate::{
    context::Context,
    error::Result,
    finding::{Finding, Severity},
    project,
    sys::host::Host,
    target::sysfs,
};

pub struct Request<'a> {
    /// Generated toolchains and CMake build directories to check besides those in use.
    pub dirs: &'a [Utf8PathBuf],
    /// Whether to compile and link a test kernel.
    pub build: bool,
    pub project: &'a project::Options,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

pub fn examine(host: Host, request: &Request) -> Result<Report> {
    let mut findings = Vec::new();
    let context = Context::load(host.clone())?;
    let config = context.config.clone();
    let context = wrong_paths::remove(context, &mut findings)?;
    let toolchain = context.toolchain()?;
    findings.extend(parts::check(toolchain, &context.host));
    findings.extend(mixed::check(toolchain, &context.host));
    let can_build = request.build && findings.iter().all(|it| it.severity != Severity::Error);

    let selection = targets::select(&context, &mut findings);
    let targets = selection.as_ref().map(|selection| selection.targets.as_slice());
    findings.extend(targets.iter().flat_map(|targets| targets::check(targets, toolchain, &context)));
    findings.extend(launchers::check(&context.host, request.dirs));
    findings.extend(generated::check(&context, request.dirs)?);
    findings.extend(project_findings(request.project, &context)?);

    let libraries = libraries::examine_all(toolchain, &context.host, targets.unwrap_or_default());
    findings.extend(libraries.iter().flat_map(libraries::findings));
    let test_builds =
        if can_build { test_build::run(&context, targets, request.progress)? } else { Vec::new() };
    findings.extend(test_build::findings(&test_builds));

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

/// Runs the project's check. If it cannot run, its error becomes one more finding, because the other findings
/// often explain it.
fn project_findings(options: &project::Options, context: &Context) -> Result<Vec<Finding>> {
    let checked = project::Request::new(options, context)?.check();
    Ok(checked
        .unwrap_or_else(|error| vec![Finding::from_error("project-not-checked", Severity::Error, error)]))
}
