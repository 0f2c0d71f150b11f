//! Makes a link generate the GPU code of its `-fgpu-rdc` objects, and refuses a link that would lose their
//! kernels.

use indexmap::IndexSet;

use super::{Draft, Facts, link::GpuObject, show_inputs};
use crate::{
    cmdline::{args, invocation::RDC},
    error::{Error, Result},
    target::{Item, Selection, Target, join},
};

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let contents = facts.link_contents(draft)?;
    let is_needed = is_needed(facts, draft)?;
    if (is_needed || contents.has_device_link())
        && !facts.clang.at_least(17)
        && !draft.has(&["--emit-static-lib"])
    {
        draft.prepend("this clang's device link would make the stack executable", ["-Wl,-z,noexecstack"]);
    }
    if !is_needed {
        if contents.has_device_link() {
            draft.remove("the GPU code has been linked already", |arg| arg.is_any(RDC));
        }
        return Ok(());
    }
    if let Some(earlier) = contents.exclusive_device_link() {
        let unlinked = contents.unlinked.first().map_or("this command's source", |object| &object.name);
        return Err(Error::new(format!(
            "{earlier} holds the result of an -fgpu-rdc link, and the clang that made it allows a program only \
             one; the kernels of {unlinked} would be missing"
        ))
        .remedy("link all -fgpu-rdc objects in one command, or build them with clang 19 or later"));
    }
    let why = "the GPU code of -fgpu-rdc objects is generated at the link";
    if !facts.invocation.rdc {
        draft.remove(why, |arg| arg.is("-fno-gpu-rdc"));
        draft.append(why, ["-fgpu-rdc"]);
    }
    draft.append(why, ["--hip-link"]);
    let is_new_driver = choose_driver(facts, draft, &contents.unlinked)?;
    show_inputs::apply(facts, draft, &contents.unlinked, is_new_driver)
}

/// Selects the offload driver that compiled the objects, since each of clang's two links only its own. Returns
/// whether that is the new driver.
fn choose_driver(facts: &Facts, draft: &mut Draft, objects: &[GpuObject]) -> Result<bool> {
    let [old, new] =
        [false, true].map(|is_new| objects.iter().find(|object| object.is_from_new_driver == is_new));
    if let Some((old, new)) = old.zip(new) {
        return Err(Error::new(format!(
            "{} comes from clang's old offload driver and {} from the new one, and no link takes the GPU code of both",
            old.name, new.name
        ))
        .remedy("compile both with one clang, and both with or both without --offload-new-driver"));
    }
    let flags = ["--no-offload-new-driver", "--offload-new-driver"];
    let in_force = args::switch(&draft.args, &flags[1..], &flags[..1]).unwrap_or(facts.clang.at_least(23));
    let wanted = if objects.is_empty() { in_force } else { new.is_some() };
    if wanted != in_force {
        let why = "the link takes the offload driver that its objects come from";
        draft.remove(why, |arg| arg.is_any(&flags));
        draft.append(why, [flags[usize::from(wanted)]]);
    }
    Ok(wanted)
}

/// Whether the command has to link GPU code. It has to if an input holds unlinked code. It also does if the
/// caller passed `-fgpu-rdc`, unless that would only repeat a device link whose result is among the inputs.
pub fn is_needed(facts: &Facts, draft: &Draft) -> Result<bool> {
    let contents = facts.link_contents(draft)?;
    let is_asked_for = facts.invocation.rdc && (facts.is_hip() || !contents.has_device_link());
    Ok(facts.is_link() && (is_asked_for || !contents.unlinked.is_empty()))
}

/// Returns the targets that the unlinked objects were compiled for. A link that names no target is treated as
/// naming these.
pub fn targets_of_objects(facts: &Facts, draft: &Draft) -> Result<Vec<Item>> {
    let targets = facts.link_contents(draft)?.unlinked.iter().flat_map(|object| &object.targets);
    Ok(IndexSet::<_>::from_iter(targets).into_iter().cloned().map(Item::Target).collect())
}

/// Fails if an object lacks one of the link's targets. Clang would link that target without a warning, and leave
/// out the object's kernels.
pub fn check_objects(facts: &Facts, draft: &Draft, selection: &Selection) -> Result<()> {
    let objects = &facts.link_contents(draft)?.unlinked;
    let serves =
        |object: &GpuObject, wanted: &Target| object.targets.iter().any(|held| held.includes(wanted));
    // A project may restrict a file to some of the targets. That is accepted only if such an object can be told
    // from a leftover of earlier settings, and if each target is in some object.
    let allows_restriction = facts.can_tell_restriction()
        && selection.targets.iter().all(|wanted| objects.iter().any(|object| serves(object, wanted)));
    let suits = |object: &&GpuObject| {
        let served = selection.targets.iter().filter(|wanted| serves(object, wanted)).count();
        served > 0 && (allows_restriction || served == selection.targets.len())
    };
    let Some(object) = objects.iter().find(|object| !suits(object)) else { return Ok(()) };
    let wanted =
        if selection.targets.is_empty() { "no target".into() } else { join(&selection.targets, ", ") };
    Err(Error::new(format!(
        "this -fgpu-rdc link is for {wanted} (from {}), but {} was compiled for {}; its kernels would be missing",
        selection.origin,
        object.name,
        join(&object.targets, ", ")
    ))
    .remedy("compile the objects again, or link for the targets that they all hold"))
}
