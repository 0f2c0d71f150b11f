//! Drops or translates the GCC flags of `toolchains/flags.toml`.

use std::ffi::OsString;

use super::{Draft, Facts};
use crate::{
    cmdline::args::{self, Arg},
    error::Result,
};

struct Row {
    from: &'static [&'static str],
    to: &'static [&'static str],
    to_link: &'static [&'static str],
    until: u32,
    why: &'static str,
}

impl Row {
    const BLANK: Self = Self { from: &[], to: &[], to_link: &[], until: 0, why: "" };
}

static TUNING: &[&str] = table!("flags.gcc_tuning");
static TRANSLATIONS: &[Row] = table!("flags.translation");

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    draft.remove("it tunes GCC's optimiser", is_tuning);
    for row in TRANSLATIONS.iter().filter(|row| row.until == 0 || !facts.clang.at_least(row.until)) {
        let for_compile = if facts.invocation.has_sources() { row.to } else { &[] };
        let for_link = row.to_link.iter().filter(|flag| facts.is_link() && !for_compile.contains(flag));
        // A row may keep its flag and add others. If one of those is present, the row has been applied before
        // and is skipped.
        if for_compile.first().is_some_and(|flag| row.from.contains(flag)) && draft.has(&for_compile[1..]) {
            continue;
        }
        draft.replace(row.why, |arg| {
            arg.matches_any(row.from)
                .then(|| for_compile.iter().chain(for_link.clone()).map(OsString::from).collect())
        });
    }
    Ok(())
}

fn is_tuning(arg: &Arg) -> bool {
    let Some(name) =
        arg.option().and_then(|option| option.strip_prefix(b"-fno-").or(option.strip_prefix(b"-f")))
    else {
        return false;
    };
    TUNING.iter().any(|pattern| args::matches(name, pattern))
}
