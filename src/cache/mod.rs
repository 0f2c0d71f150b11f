//! The compile cache. `docs/internals.md` says what each key covers, and why that is enough.
//!
//! A command that has run before is served whole. Any other runs as jobs, through an executor that looks each one
//! up before it lets another executor run it.

mod command_entry;
mod command_inputs;
mod command_key;
mod compile;
mod context;
pub mod counter;
mod driver_inputs;
mod executor;
mod forecast;
mod formats;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod key;
mod last_command;
mod link;
mod location;
mod manifest;
mod mismatch;
mod output_paths;
mod pass;
mod scan;
mod storage;
mod stored_depfile;
mod stored_path;
mod tools;

pub use compile::{Cache, CachedRun};
pub use forecast::{Forecast, Verdict};
pub use storage::{LocalStorage, statistics};
