//! Drops `-parallel-jobs` if clang is upstream's. Only AMD's clang has that option, and it affects only speed.

use super::{Draft, Facts};
use crate::error::Result;

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    draft.remove("only AMD's clang has it, and it changes no output", |arg| {
        arg.matches_any(&["-parallel-jobs=*", "--parallel-jobs=*"])
            && facts.clang.tool("amdclang++").is_none()
    });
    Ok(())
}
