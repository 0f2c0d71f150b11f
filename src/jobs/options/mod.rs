//! Tells the options that only shape a job's output from those that read or write further files.

mod link;
mod pass;
mod unknown;

use std::path::Path;

pub use pass::{PassArg, PassOptions, Role, TEXT_OPTIONS};

use crate::jobs::{Bypass, Graph, Job, JobKind};

/// Succeeds for a job whose inputs and outputs are all known, so that its result can be cached or shared.
pub fn check_self_contained(job: &Job, scratch: &Path) -> Result<(), Bypass> {
    // Every LLVM tool replaces such a word with the file's content, as after `-Wp,@FILE`.
    if job.has("@*") {
        return Err(Bypass::HiddenInput);
    }
    match job.kind {
        JobKind::Pass => PassOptions::new(job, scratch).map(drop),
        JobKind::Link | JobKind::LinkerWrapper => link::check(job, scratch),
        // With other inputs, such as a library of bitcode, it is not known what llvm-link reads.
        JobKind::Bundle if job.program.ends_with("llvm-link") => link::check(job, scratch),
        JobKind::Bundle => Ok(()),
    }
}

/// Succeeds if every job of a command is self-contained, as the cache requires.
pub fn check_all_self_contained(graph: &Graph) -> Result<(), Bypass> {
    graph.jobs.iter().try_for_each(|job| check_self_contained(job, graph.scratch()))
}
