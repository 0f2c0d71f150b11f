//! rocwrap makes AMD ROCm software build on any Linux layout. `docs/architecture.md` is the map.
#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic if the write fails")]

/// Includes a table from `toolchains/`, named by file and key. `build.rs` has made it a Rust expression.
macro_rules! table {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"))
    };
}

// A module is public only where a test or the fuzzer uses it, so that the dead-code lint sees the rest.
mod cache;
pub mod cli;
mod cluster;
pub mod cmdline;
pub mod config;
pub mod context;
mod doctor;
mod error;
mod finding;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
pub mod generate;
pub mod inspect;
mod jobs;
mod memory;
pub mod objfile;
mod project;
pub mod report;
mod server;
mod share;
mod source_text;
pub mod sys;
pub mod target;
pub mod toolchain;
mod trace;
mod unroot;
pub mod wrapper;

use std::{ffi::OsString, process::ExitCode};

use cmdline::run;
use context::Context;
use error::Result;
use sys::{host::Host, log, stderr, text};
use wrapper::persona::Persona;

pub fn main(argv: impl Iterator<Item = OsString>) -> ExitCode {
    // The program skips Rust's runtime, which would flush stdout at the exit, so the empty print does that.
    dispatch(argv).and_then(|status| run::print("").map(|()| status)).unwrap_or_else(|error| {
        stderr::write(error.report());
        ExitCode::from(2)
    })
}

/// Picks the tool by the program's name before clap's parser is built, because clap cannot parse a compiler's
/// arguments and building the parser takes time.
fn dispatch(mut argv: impl Iterator<Item = OsString>) -> Result<ExitCode> {
    let host = Host::current(argv.next().unwrap_or_default().into())?;
    let words: Vec<_> = argv.collect();
    if let Some(status) = jobs::stand_in::run(&words, &host) {
        return status;
    }
    match Persona::of(&host.argv0) {
        Persona::Rocwrap if cli::takes(&words) => cli::run(words, host),
        persona => {
            let context = Context::of_wrapper(host)?;
            context.config.log.as_deref().map_or(Ok(()), log::start)?;
            tracing::info!("called as {} {}", context.host.argv0.display(), text::shown(&words));
            generate::cmake_reply::give(&words, &context)?;
            wrapper::run(&persona, words, &context)
        }
    }
}
