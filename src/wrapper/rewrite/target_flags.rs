//! The flags that name GPU targets.

use std::{ffi::OsString, os::unix::ffi::OsStrExt};

use super::Draft;
use crate::{
    cmdline::args::Arg,
    error::Result,
    target::{self, Item, Policy, Target},
};

const ADDING: &[&str] = &["--offload-arch", "--cuda-gpu-arch", "--amdgpu-target"];
const REMOVING: &[&str] = &["--no-offload-arch", "--no-cuda-gpu-arch"];

pub fn is_target_flag(arg: &Arg) -> bool {
    arg.value_of(ADDING).or(arg.value_of(REMOVING)).is_some()
}

/// Returns the targets that the flags name, in order, less those that a later `--no-offload-arch` removes.
pub fn read(args: &[Arg]) -> Result<Vec<Item>> {
    let mut named = Vec::new();
    for arg in args {
        let parse = |list: &std::ffi::OsStr| {
            target::parse_items(&list.to_string_lossy()).map_err(|error| error.within(arg.word().display()))
        };
        if let Some(list) = arg.value_of(ADDING) {
            named.extend(parse(list)?);
        } else if let Some(list) = arg.value_of(REMOVING) {
            let removed = if list == "all" { named.clone() } else { parse(list)? };
            named.retain(|item| !removed.contains(item));
        }
    }
    Ok(named)
}

/// Replaces the target flags by one flag for each target, where the first one stood. A comma list is avoided,
/// because clang 21 drops most of it.
pub fn write(draft: &mut Draft, why: &str, targets: &[Target]) {
    let mut flags: Vec<OsString> =
        targets.iter().map(|target| format!("--offload-arch={target}").into()).collect();
    if draft.args.iter().filter(|arg| is_target_flag(arg)).map(Arg::word).ne(&flags) {
        draft.replace(why, |arg| is_target_flag(arg).then(|| std::mem::take(&mut flags)));
        draft.prepend(why, flags);
    }
}

/// Rewrites each `-Xarch_gfxNNN` to name the targets that are built in its place. One for a target that is not
/// built is removed, since clang would warn that it is unused.
pub fn follow(draft: &mut Draft, policy: &Policy, targets: &[Target]) {
    draft.replace("flags for one target follow that target", |arg| {
        let written: Target = str::from_utf8(arg.option()?.strip_prefix(b"-Xarch_")?).ok()?.parse().ok()?;
        let renamed = policy.renamed(&written);
        let wanted = if targets.contains(&written) { &written } else { &renamed };
        let heirs = targets.iter().filter(|target| target.shares_cards_with(wanted));
        let words: Vec<OsString> = heirs
            .flat_map(|heir| {
                [format!("-Xarch_{heir}").into()].into_iter().chain(arg.words().skip(1).cloned())
            })
            .collect();
        words.iter().map(|word| word.as_bytes()).ne(arg.words().map(|word| word.as_bytes())).then_some(words)
    });
}
