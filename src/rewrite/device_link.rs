//! Links the GPU code of `-fgpu-rdc` objects, and never without their kernels.

use super::{Draft, Facts, link_inputs::LinkFile};
use crate::{
    args,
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
    let contents = facts.link_contents(draft)?;
    if contents.new_driver && !facts.clang.at_least(23) {
        draft.append("the objects come from the new offload driver", ["--offload-new-driver"]);
    }
    if !facts.clang.at_least(17) && !draft.has(&["--emit-static-lib"]) {
        draft.prepend("this clang's device link would make the stack executable", ["-Wl,-z,noexecstack"]);
    }
    let files = &contents.unlinked_files;
    files.iter().try_for_each(|file| show_to_clang(file, facts, draft))?;
    if !facts.is_hip()
        && !contents.new_driver
        && !files.is_empty()
        && files.iter().all(|file| file.is_archive)
    {
        draft.append(
            "clang links no GPU code when all of it is in archives",
            ["-nogpuinc", "-x", "hip", "/dev/null"],
        );
    }
    Ok(())
}

/// Clang links the GPU code of only those files that it sees, and before 16 it sees into an archive only
/// through `-l`. Naming an archive a second time changes nothing for the host.
fn show_to_clang(file: &LinkFile, facts: &Facts, draft: &mut Draft) -> Result<()> {
    let path = &file.path;
    let why = format!("clang would leave out the kernels in {}", path.display());
    if !file.is_archive && file.is_hidden {
        return Err(Error::new(why).remedy("pass it as a plain argument, not through -Wl, or -Xlinker"));
    }
    if file.is_archive && !facts.clang.at_least(17) {
        // lld would take only the GPU code that is called, which no kernel is.
        draft.prepend_optional(&why, ["-Xoffload-linker", "--whole-archive"]);
    }
    if file.is_archive && !facts.clang.at_least(16) {
        let name = path.file_name().and_then(|name| name.to_str()?.strip_prefix("lib")?.strip_suffix(".a"));
        let Some((name, dir)) = name.zip(path.parent()).filter(|_| !path.with_extension("so").exists())
        else {
            return Err(Error::new(why).remedy(
                "for clang 15, call it libNAME.a with no libNAME.so beside it, or link its objects",
            ));
        };
        if file.is_hidden
            || !draft.args.iter().any(|arg| arg.value_of(&["-l"]).is_some_and(|given| given == name))
        {
            draft.append(&why, [args::joined("-L", dir), args::joined("-l", name)]);
        }
    } else if file.is_hidden {
        draft.append(&why, ["-x".as_ref(), "none".as_ref(), path.as_os_str()]);
    }
    Ok(())
}

pub fn is_needed(facts: &Facts, draft: &Draft) -> Result<bool> {
    let contents = facts.link_contents(draft)?;
    let unasked = !contents.unlinked.is_empty() && !contents.device_linked;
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
