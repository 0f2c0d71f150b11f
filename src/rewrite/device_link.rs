//! Links the GPU code of `-fgpu-rdc` objects, and never without their kernels.

use super::{Draft, Facts};
use crate::{
    error::{Error, Result},
    target::{Item, Selection, Target, join},
};

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if !is_needed(facts, draft)? {
        return Ok(());
    }
    let why = "the GPU code of -fgpu-rdc objects is generated at the link";
    if !facts.invocation.rdc {
        draft.remove(why, |arg| arg.is("-fno-gpu-rdc"));
        draft.append(why, ["-fgpu-rdc"]);
    }
    draft.append(why, ["--hip-link"]);
    if facts.link_contents(draft)?.new_driver && !facts.clang.at_least(23) {
        draft.append("the objects come from the new offload driver", ["--offload-new-driver"]);
    }
    if !facts.clang.at_least(17) && !draft.has(&["--emit-static-lib"]) {
        draft.prepend("this clang's device link would make the stack executable", ["-Wl,-z,noexecstack"]);
    }
    Ok(())
}

pub fn is_needed(facts: &Facts, draft: &Draft) -> Result<bool> {
    let contents = facts.link_contents(draft)?;
    let unasked = !contents.unlinked.is_empty() && !contents.device_linked && !draft.has(&["-r"]);
    Ok(facts.is_link() && (facts.invocation.rdc || unasked))
}

/// What a link that names no target means: the targets that its objects were compiled for.
pub fn targets_of_objects(facts: &Facts, draft: &Draft) -> Result<Vec<Item>> {
    let mut named = Vec::new();
    for item in facts
        .link_contents(draft)?
        .unlinked
        .iter()
        .flat_map(|(_, targets)| targets)
        .cloned()
        .map(Item::Target)
    {
        if !named.contains(&item) {
            named.push(item);
        }
    }
    Ok(named)
}

/// Clang would link a target that an object lacks without a word, and leave out its kernels.
pub fn check_objects(facts: &Facts, draft: &Draft, selection: &Selection) -> Result<()> {
    let serves = |held: &Target, wanted: &Target| {
        held.processor == wanted.processor && held.overlap(wanted).as_ref() == Some(wanted)
    };
    for (name, held) in &facts.link_contents(draft)?.unlinked {
        if selection.targets.is_empty()
            || selection.targets.iter().any(|wanted| !held.iter().any(|held| serves(held, wanted)))
        {
            let wanted = if selection.targets.is_empty() {
                "no target".into()
            } else {
                join(&selection.targets, ", ")
            };
            return Err(Error::new(format!(
                "this -fgpu-rdc link is for {wanted} (from {}), but {name} was compiled for {}; its kernels would be missing",
                selection.origin,
                join(held, ", ")
            ))
            .remedy("compile the objects again, or link for the targets that they all hold"));
        }
    }
    Ok(())
}
