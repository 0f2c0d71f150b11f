//! Lets the compiler find the assembler and linker in an empty environment.

use super::{Draft, Facts};
use crate::error::Result;

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if facts.context.host.var("PATH").is_none() {
        draft.set_env("with no PATH the compiler would not find ld", "PATH", Some("/usr/bin:/bin".into()));
    }
    Ok(())
}
