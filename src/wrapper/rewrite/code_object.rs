//! Holds the code object version to one that clang, the bitcode and the runtime all support.

use super::{Draft, Facts, device_link};
use crate::error::Result;

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let builds_gpu_code =
        draft.has_match(&["--offload-arch=*"]) && (facts.is_hip() || device_link::is_needed(facts, draft)?);
    if !builds_gpu_code || draft.has_match(&["-mcode-object-version=*"]) {
        return Ok(());
    }
    let highest = facts.toolchain.max_code_object_version();
    let has_generic = draft
        .args
        .iter()
        .any(|arg| arg.starts_with("--offload-arch=") && arg.word().to_string_lossy().contains("-generic"));
    let why = if highest < *facts.clang.default_code_object_version().end() {
        "the bitcode or the runtime is too old for clang's default"
    } else if has_generic && !facts.clang.at_least(21) {
        "generic targets need this code object version"
    } else {
        return Ok(());
    };
    draft.prepend_optional(why, [format!("-mcode-object-version={highest}")]);
    Ok(())
}
