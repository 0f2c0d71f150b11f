//! rocwrap makes AMD ROCm software build on any Linux layout.

pub mod args;
pub mod cache;
pub mod cli;
pub mod doctor;
pub mod error;
pub mod finding;
pub mod host;
pub mod inspect;
pub mod invocation;
pub mod packages;
pub mod plan;
pub mod target;

use std::{ffi::OsString, process::ExitCode};

use host::Host;

pub fn main(mut argv: impl Iterator<Item = OsString>) -> ExitCode {
    let argv0 = argv.next().unwrap_or_default();
    Host::current(argv0.into()).and_then(|host| cli::run(argv.collect(), host)).unwrap_or_else(|error| {
        eprint!("{}", error.report());
        ExitCode::from(2)
    })
}
