//! Applies the config's `[flags]`.

use std::ffi::OsString;

use super::{Draft, Facts, Side};
use crate::{
    cmdline::args::{self, Arg},
    config::FlagEdits,
    error::Result,
};

pub fn apply_to_compile(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let config = &facts.context.config;
    let (host, device) = (&config.host_flags, &config.device_flags);
    if facts.is_hip() {
        draft.replace("flags.host.remove or flags.device.remove", |arg| {
            let inner = |side| arg.value_of(&[side]).and_then(|flag| args::parse([flag]).pop());
            let gone = inner("-Xarch_host").is_some_and(|flag| removes(host, &flag))
                || inner("-Xarch_device").is_some_and(|flag| removes(device, &flag));
            match (gone || removes(host, arg), gone || removes(device, arg)) {
                (true, true) => Some(Vec::new()),
                (true, false) => Some(facts.for_side(Side::Device, arg.as_one_word())),
                (false, true) => Some(facts.for_side(Side::Host, arg.as_one_word())),
                (false, false) => None,
            }
        });
        for (name, side, edits) in [("host", Side::Host, host), ("device", Side::Device, device)] {
            // Before release 16, clang has no one-word form of `-mllvm` to put after `-Xarch_device`. Both sides
            // then get the option, which is harmless for LLVM's AMDGPU options.
            let place = |arg: Arg| {
                if arg.is("-mllvm") && !facts.clang.at_least(16) {
                    args::print([arg])
                } else {
                    facts.for_side(side, arg.as_one_word())
                }
            };
            add(draft, name, args::parse(&edits.add).into_iter().flat_map(place).collect());
        }
    } else if facts.invocation.has_sources() {
        edit(draft, "host", host);
    }
    Ok(())
}

pub fn apply_to_link(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if facts.is_link() {
        edit(draft, "link", &facts.context.config.link_flags);
    }
    Ok(())
}

fn edit(draft: &mut Draft, side: &str, edits: &FlagEdits) {
    draft.remove(&format!("flags.{side}.remove"), |arg| removes(edits, arg));
    add(draft, side, edits.add.iter().map(OsString::from).collect());
}

/// Appends the configured flags. They have to come last to win, so a copy earlier in the caller's command is not
/// enough. A copy after the last input is taken to be from this rule, and is not repeated.
fn add(draft: &mut Draft, side: &str, words: Vec<OsString>) {
    let wanted = args::parse(&words);
    let end = draft.end_of_options();
    let start = draft.args[..end].iter().rposition(|arg| arg.input().is_some()).unwrap_or(0);
    if !wanted.is_empty() && !draft.args[start..end].windows(wanted.len()).any(|present| present == wanted) {
        draft.append_again(&format!("flags.{side}.add"), words);
    }
}

/// Whether the config removes this argument. An option's separate value is matched as if it were joined, so
/// `-DX` also removes `-D X`. A flag that the config adds is never removed.
fn removes(edits: &FlagEdits, arg: &Arg) -> bool {
    if edits.remove.is_empty() || arg.input().is_some() {
        return false;
    }
    let joined = arg.as_one_word();
    let is_added = args::parse(&edits.add).iter().any(|added| added.as_one_word() == joined);
    !is_added
        && edits
            .remove
            .iter()
            .any(|pattern| arg.matches(pattern) || args::matches(joined.as_encoded_bytes(), pattern))
}
