//! Gives each HIP object an ID that does not depend on its targets.

use super::{Draft, Facts};
use crate::error::Result;

pub fn apply(_: &Facts, _: &mut Draft) -> Result<()> {
    Ok(())
}
