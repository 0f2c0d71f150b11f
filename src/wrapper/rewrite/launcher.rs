//! Puts `cache.launcher` in front of a compile of plain C or C++.

use super::{Draft, Facts};
use crate::{
    cmdline::invocation::{Language, Mode},
    error::Result,
};

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let launcher = &facts.context.config.cache.launcher;
    let is_plain = facts.invocation.mode == Mode::Compile
        && draft.stdout.is_none()
        && facts.invocation.inputs.iter().all(|input| matches!(input.language, Language::C | Language::Cxx));
    if is_plain && !launcher.is_empty() {
        draft.launch_with(
            "cache.launcher runs the compiles of C and C++",
            launcher.iter().map(Into::into).collect(),
        );
    }
    Ok(())
}
