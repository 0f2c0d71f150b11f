//! Moves a very large amount of GPU code behind the host's code and data. Linkers put it between the two,
//! which x86-64 code cannot reach across once they are 2 GiB apart.

use super::{Draft, Facts, lto};
use crate::{error::Result, objfile::sections};

/// GPU code is moved from this size on, which is half of the 2 GiB. The margin is for the host's own sections,
/// and for what a device link adds to the inputs.
const LARGE: u64 = 1 << 30;
const WHY: &str = "over 1 GiB of GPU code has to lie behind the host's code and data";

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let contents = facts.link_contents(draft)?;
    if contents.gpu_code_bytes < LARGE || draft.has(&["-r", "--emit-static-lib"]) || has_own_script(draft) {
        return Ok(());
    }
    if lto::linker(draft).is_some_and(|name| name.ends_with("gold") || name.ends_with("mold")) {
        let linker = if contents.gcc_lto.is_some() { "-fuse-ld=bfd" } else { "-fuse-ld=lld" };
        draft.replace("this linker cannot move one section", |arg| {
            arg.value_of(lto::LINKER).map(|_| vec![linker.into()])
        });
    }
    // The script is passed on standard input. It then needs no file, so the command that `explain` prints still
    // runs by itself.
    draft.append(WHY, ["-Wl,-T,/dev/stdin"]);
    draft.plan.stdin = Some(sections::FATBIN_LAST_SCRIPT);
    Ok(())
}

fn has_own_script(draft: &Draft) -> bool {
    let words = draft
        .args
        .iter()
        .filter(|arg| arg.matches_any(&["-T*", "-Wl,*", "-Xlinker"]))
        .flat_map(|arg| arg.words());
    let mut options = words.flat_map(|word| word.as_encoded_bytes().split(|&byte| byte == b','));
    options.any(|option| option.starts_with(b"-T") || option.starts_with(b"--script"))
}
