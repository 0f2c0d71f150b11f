//! Makes objects position-independent, as distros' GCCs do and some ROCm clangs do not. Such an
//! object links into any program.

use super::{Draft, Facts};
use crate::{cmdline::invocation::Language, error::Result};

const CHOICES: &[&str] =
    &["-fpic", "-fPIC", "-fpie", "-fPIE", "-fno-pic", "-fno-PIC", "-fno-pie", "-fno-PIE"];

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let compiles = [Language::Hip, Language::Cxx, Language::C]
        .into_iter()
        .any(|language| facts.invocation.compiles(language));
    let is_chosen =
        draft.args.iter().flat_map(|arg| arg.words()).any(|word| CHOICES.iter().any(|choice| word == choice));
    if compiles
        && !is_chosen
        && !facts.is_cross
        && !facts.invocation.device_only
        && !draft.has_match(&["-mcmodel=kernel"])
    {
        let side = facts.is_hip().then_some("-Xarch_host");
        draft.prepend_optional(
            "the host's linker may make a position-independent program",
            side.into_iter().chain(["-fPIE"]),
        );
    }
    Ok(())
}
