//! Drops the macro with which a generated toolchain makes the build system see a new pin.

use super::{Draft, Facts};
use crate::error::Result;

pub fn apply(_: &Facts, draft: &mut Draft) -> Result<()> {
    draft.remove("it is there for the build system, and no object depends on it", |arg| {
        arg.starts_with("-DROCWRAP_PIN=")
    });
    Ok(())
}
