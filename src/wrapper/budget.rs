//! Which commands count towards the limit of memory.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use super::probe::Probe;
use crate::{
    cmdline::invocation::{Language, Mode},
    config::Config,
    jobs::Compile,
    memory::Budget,
};

/// Under the default limit, C and C++ run by `exec`, and count as any program does: they leave less memory free.
pub fn of<'a>(compile: &Compile<'a>, config: &Config, may_split: bool) -> Option<Budget<'a>> {
    let invocation = &compile.invocation;
    let counts = match config.memory_limit {
        Some(1..) => true,
        // With no limit, a cluster still needs the ledger, which tells whether a core is idle and can take a job over.
        Some(0) => config.cluster.url.is_some() && (invocation.compiles(Language::Hip) || invocation.rdc),
        None => may_split && (invocation.compiles(Language::Hip) || invocation.mode == Mode::Link),
    };
    // A probe is small, and would make the build look lighter than it is.
    let counts =
        counts && invocation.mode > Mode::Preprocess && Probe::of(invocation, compile.host).is_none();
    counts.then(|| Budget::new(config.memory_limit, lasting_name(compile), compile.host))
}

/// Names a command for the history of peaks by the last two parts of its source's path and by its output's name. Those
/// are the same in the next version of a package.
fn lasting_name(compile: &Compile) -> Vec<u8> {
    let output = compile.invocation.output.as_deref().and_then(|path| Path::new(path).file_name());
    let parts = compile.subject().iter().rev().take(2).chain(output);
    parts.map(OsStr::as_bytes).collect::<Vec<_>>().join(&0)
}
