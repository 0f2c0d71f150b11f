//! Keeps an object or library from being read as source because a `-x` stands before it.

use super::{Draft, Facts};
use crate::{cmdline::invocation::has_binary_suffix, error::Result};

pub fn apply(_: &Facts, draft: &mut Draft) -> Result<()> {
    draft.set_languages("an object or library is not source", |arg, _| {
        has_binary_suffix(arg.word()).then_some("none")
    });
    Ok(())
}
