//! The log that `ROCWRAP_LOG` turns on. It is off by default, because configure checks read stderr.

use std::{fs::File, io, sync::Arc};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt::writer::BoxMakeWriter, prelude::*};

use crate::error::{Error, Result};

/// Starts the log. `setting` is either a level, which logs to stderr, or the path of a file, which gets every
/// level.
pub fn start(setting: &str) -> Result<()> {
    let (level, writer) = if setting.contains('/') {
        let file = File::options()
            .create(true)
            .append(true)
            .open(setting)
            .map_err(|error| Error::io("open the log", setting, error))?;
        (LevelFilter::TRACE, BoxMakeWriter::new(Arc::new(file)))
    } else {
        let level = if setting == "1" { Ok(LevelFilter::DEBUG) } else { setting.parse() };
        let unknown = |_| {
            Error::new(format!("`{setting}` is not a log level")).remedy(
                "set ROCWRAP_LOG, or `log` in the config, to off, info, debug, trace, or a path with a slash",
            )
        };
        (level.map_err(unknown)?, BoxMakeWriter::new(io::stderr))
    };
    // The subscriber would report a failed write with eprintln!, which panics if stderr has failed too.
    let log = tracing_subscriber::fmt()
        .log_internal_errors(false)
        .with_max_level(level)
        .with_writer(writer)
        .finish();
    // The libraries for gRPC would log every frame that they send.
    log.with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level)).init();
    Ok(())
}
