//! `rocwrap doctor`.

use std::process::ExitCode;

use crate::{
    error::{Error, Result},
    host::Host,
};

#[derive(clap::Args)]
pub struct Options {}

pub fn run(_options: Options, _host: Host) -> Result<ExitCode> {
    Err(Error::new("`rocwrap doctor` is not written yet"))
}
