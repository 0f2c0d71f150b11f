//! The per-target compile cache.

mod settings;

use std::process::ExitStatus;

pub use settings::Settings;

use crate::{host::Host, plan::Plan};

/// Serves the plan and returns the compiler's status, or returns `None` for the caller to run the
/// plan, which may then name a launcher.
pub fn compile(_plan: &mut Plan, _settings: &Settings, _host: &Host) -> Option<ExitStatus> {
    None
}
