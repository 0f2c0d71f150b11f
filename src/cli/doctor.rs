//! `rocwrap doctor`.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use anstream::{AutoStream, ColorChoice};
use camino::Utf8PathBuf;

use super::project;
use crate::{
    cmdline::run,
    doctor,
    error::Result,
    sys::{host::Host, stderr},
};

#[derive(clap::Args)]
pub struct Options {
    /// Generated toolchains or CMake build directories to check as well
    #[arg(value_name = "DIR")]
    dirs: Vec<Utf8PathBuf>,
    #[command(flatten)]
    project: project::Options,
    /// Do not compile and link a test kernel
    #[arg(long)]
    no_build: bool,
    /// Also list the installs and compilers that were found but not used, and why
    #[arg(long, short)]
    verbose: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, host: Host) -> Result<ExitCode> {
    let dirs = options.dirs.iter().map(|dir| host.absolute(dir)).collect::<Result<Vec<_>>>()?;
    let rewrites_line = io::stderr().is_terminal() && host.var("TERM").is_some_and(|term| term != "dumb");
    let progress = |step: &str| match (rewrites_line, step) {
        (true, step) => stderr::write(format!("\r\x1b[K{step}")),
        (false, "") => {}
        (false, step) => stderr::say(step),
    };
    let project = options.project.project(&host)?;
    let checks = doctor::Checks { dirs: &dirs, build: !options.no_build, project: &*project };
    let report = doctor::examine(host, &checks, &progress);
    progress("");
    let report = report?;

    let text = if options.json { format!("{:#}\n", report.json()) } else { report.text(options.verbose) };
    match AutoStream::choice(&io::stdout()) {
        ColorChoice::Never => run::print(anstream::adapter::strip_str(&text).to_string())?,
        _ => run::print(text)?,
    }
    Ok(ExitCode::from(u8::from(!report.is_ok())))
}
