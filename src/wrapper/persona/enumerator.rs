//! Acts as the tools that list this machine's GPUs. rocwrap lists the targets in force instead, and opens no
//! device.

use std::ffi::OsString;

use crate::{
    context::Context,
    error::Result,
    sys::text,
    target::{self, Target},
};

fn has(words: &[OsString], options: &[&str]) -> bool {
    words.iter().any(|word| options.iter().any(|option| word.eq_ignore_ascii_case(option)))
}

fn targets(context: &Context) -> Result<Vec<Target>> {
    Ok(context.targets()?.map(|selection| selection.targets).unwrap_or_default())
}

fn lines<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string() + "\n").collect()
}

/// Returns the output of rocm_agent_enumerator.
pub fn agents(words: &[OsString], context: &Context) -> Result<String> {
    if has(words, &["-h", "--help"]) {
        return Ok("usage: rocm_agent_enumerator [-t GPU|CPU|ALL] [-name]\nLists the GPU targets in force; -name adds their features.\n".into());
    }
    // The CPU goes by the name gfx000.
    let cpu = if has(words, &["CPU", "ALL"]) { "gfx000\n" } else { "" }.to_owned();
    if has(words, &["CPU"]) {
        return Ok(cpu);
    }
    // The root that rocwrap makes for CMake has its list beside this program. A name without a directory was
    // found on PATH, and would lead to a file in the working directory.
    let called_as = &context.host.argv0;
    if context.pin.is_some()
        && called_as.components().count() > 1
        && let Some(list) = text::read(called_as.with_file_name("target.lst"))?
    {
        return Ok(cpu + &list);
    }
    let targets = targets(context)?;
    Ok(cpu + &if has(words, &["-name"]) { lines(targets) } else { lines(target::processors(&targets)) })
}

/// Returns the output of amdgpu-arch and offload-arch. The targets keep their features, because callers pass
/// them to `--offload-arch`.
pub fn offload_arch(words: &[OsString], context: &Context) -> Result<String> {
    if has(words, &["-h", "--help"]) {
        return Ok("usage: offload-arch\nLists the GPU targets in force.\n".into());
    }
    if has(words, &["--only=nvptx"]) {
        return Ok(String::new());
    }
    targets(context).map(lines)
}
