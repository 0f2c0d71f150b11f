//! The subcommands.

mod cache;
mod doctor;
mod inspect;

use std::{ffi::OsString, process::ExitCode};

use clap::{Parser, Subcommand};

use crate::{error::Result, host::Host};

/// Makes AMD ROCm software build on any Linux layout
#[derive(Parser)]
#[command(name = "rocwrap", no_binary_name = true, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show what was found, what is wrong, and how to fix it
    Doctor(doctor::Options),
    /// List the GPU targets that files hold
    Inspect(inspect::Options),
    /// Manage the compile cache
    Cache(cache::Options),
}

pub fn run(words: Vec<OsString>, host: Host) -> Result<ExitCode> {
    match Cli::parse_from(words).command {
        Command::Doctor(options) => doctor::run(options, host),
        Command::Inspect(options) => inspect::run(options, host),
        Command::Cache(options) => cache::run(options, host),
    }
}
