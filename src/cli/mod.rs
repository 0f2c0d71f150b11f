//! The subcommands.

mod cache;
mod config;
mod doctor;
mod env;
mod explain;
mod generate;
mod init;
mod inspect;
mod project;
mod report;
mod unroot;

use std::{ffi::OsString, process::ExitCode};

use clap::{Parser, Subcommand};

use crate::{error::Result, sys::host::Host};

const AFTER_HELP: &str = "\
With any other arguments rocwrap is a clang++ that compiles HIP, fit for CMAKE_HIP_COMPILER.
Through a link it is also hipcc, hipconfig, clang, rocm_agent_enumerator and Bazel's crosstool wrapper.";

/// Makes AMD ROCm software build on any Linux layout
#[derive(Parser)]
#[command(name = "rocwrap", bin_name = "rocwrap", no_binary_name = true, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a commented user config from what is installed
    Init(init::Options),
    /// Show every setting in force and where it came from
    Config(config::Options),
    /// Show the command that a compile becomes, and why
    Explain(explain::Options),
    /// Show what was found, what is wrong, and how to fix it
    Doctor(doctor::Options),
    /// Write a toolchain for CMake or Bazel, or a tree shaped like /opt/rocm
    #[command(subcommand)]
    Generate(generate::Generator),
    /// Print the environment that points a build at rocwrap
    Env(env::EnvOptions),
    /// Run a build in that environment
    Run(env::RunOptions),
    /// Show where a traced build's time and memory went
    Report(report::Options),
    /// Replace the paths of generated roots in a staged install by the real ones
    Unroot(unroot::Options),
    /// List the GPU targets that files hold
    Inspect(inspect::Options),
    /// Manage the compile cache
    Cache(cache::Options),
}

/// Whether these arguments are for a subcommand and not for the compiler.
pub(crate) fn takes(words: &[OsString]) -> bool {
    match words {
        [] => true,
        [only] if only == "--help" || only == "-h" => true,
        // A word of letters alone that names no file is taken for a mistyped subcommand, so that clap can
        // suggest the right one.
        [first, ..] => first.to_str().is_some_and(|word| {
            let is_bare = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
            is_bare
                && (Command::has_subcommand(word) || word == "help" || !std::path::Path::new(word).exists())
        }),
    }
}

pub(crate) fn run(mut words: Vec<OsString>, host: Host) -> Result<ExitCode> {
    if words.is_empty() {
        words.push("--help".into());
    }
    match Cli::parse_from(words).command {
        Command::Init(options) => init::run(options, host),
        Command::Config(options) => config::run(options, host),
        Command::Explain(options) => explain::run(options, host),
        Command::Doctor(options) => doctor::run(options, host),
        Command::Generate(generator) => generate::run(generator, host),
        Command::Env(options) => env::print(options, host),
        Command::Run(options) => env::run(options, host),
        Command::Report(options) => report::run(options),
        Command::Unroot(options) => unroot::run(options),
        Command::Inspect(options) => inspect::run(options, host),
        Command::Cache(options) => cache::run(options, host),
    }
}
