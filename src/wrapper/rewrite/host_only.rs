//! Keeps host-only flags out of the GPU pass. The host keeps them, and with them its hardening.

use super::{Draft, Facts, Side};
use crate::error::Result;

static HOST_ONLY: &[&str] = table!("flags.host_only");

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if facts.compiles_gpu_code() {
        draft.replace("it applies to the host's processor only", |arg| {
            arg.matches_any(HOST_ONLY).then(|| facts.for_side(Side::Host, arg.as_one_word()))
        });
    }
    Ok(())
}
