//! Gives a command the targets that the policy chooses.

use super::{Draft, Driver, Facts, device_link, probe::Probe, target_flags};
use crate::{
    error::{Error, Result},
    invocation::Mode,
    target::{self, Item, Policy, Selection},
};

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let links_gpu_code = device_link::is_needed(facts, draft)?;
    if !facts.is_hip() && !links_gpu_code {
        // OpenMP offloading takes the same flags, and keeps them.
        if (facts.driver == Driver::Hip || !facts.invocation.has_sources())
            && !draft.has_match(&["-fopenmp*"])
        {
            draft.remove("this command builds no GPU code", target_flags::is_one);
        }
        return Ok(());
    }
    let mut named = target_flags::read(&draft.args)?;
    if named.is_empty() && links_gpu_code {
        named = device_link::targets_of_objects(facts, draft)?;
    }
    if named.is_empty() && facts.invocation.host_only && !links_gpu_code {
        target_flags::write(draft, "the list is empty", &[]);
        target_flags::follow(draft, &facts.context.config.policy, &[]);
        return Ok(());
    }
    let selection = choose(facts, &named)?;
    if selection.targets.is_empty() {
        build_none(facts, draft, &selection.origin)?;
    } else if facts.is_hip()
        && !facts.invocation.host_only
        && !draft.has_match(&["-nogpulib", "--no-offloadlib", "--hip-device-lib=*"])
    {
        selection.targets.iter().try_for_each(|target| facts.toolchain.check_target(target))?;
    }
    if links_gpu_code {
        device_link::check_objects(facts, draft, &selection)?;
    }
    selection.notes.iter().for_each(|note| draft.note(note));
    target_flags::write(draft, &format!("the targets come from {}", selection.origin), &selection.targets);
    target_flags::follow(draft, &facts.context.config.policy, &selection.targets);
    Ok(())
}

fn choose(facts: &Facts, named: &[Item]) -> Result<Selection> {
    let context = facts.context;
    let probe = facts.probe();
    let none = |origin: &str| Selection { targets: Vec::new(), origin: origin.to_owned(), notes: Vec::new() };
    // The caller files the result, or the answer, under the name that it gave.
    let kept = match probe {
        Some(Probe::Identification) => return Ok(none("CMake's identification of the compiler")),
        Some(Probe::FeatureTest) if facts.is_hip() => facts.asked_about(named),
        _ if facts.invocation.device_only => named.to_vec(),
        _ => Vec::new(),
    };
    let selection = if !kept.contains(&Item::Native) && kept.iter().any(|item| *item != Item::Nothing) {
        Policy::default().select(&kept, context)?
    } else {
        context.config.policy.select(named, context)?
    };
    match selection {
        Some(selection) => Ok(selection),
        None if probe.is_some() || facts.invocation.mode == Mode::Preprocess || !facts.is_hip() => {
            Ok(none("a command that needs none"))
        }
        None => Err(target::no_target()),
    }
}

/// Left alone, clang would build for a default of its own. An empty GPU binary keeps the object linkable.
fn build_none(facts: &Facts, draft: &mut Draft, origin: &str) -> Result<()> {
    if facts.invocation.device_only {
        return Err(Error::new(format!("this command makes only GPU code, and {origin} gives no target"))
            .remedy("name one, as in --offload-arch=gfx1100"));
    }
    let why = format!("no GPU code is built: {origin} gives no target");
    if facts.is_hip() {
        draft.append(
            &why,
            ["--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/null"],
        );
    }
    draft.remove(&why, |arg| {
        arg.is_any(&["-fgpu-rdc", "-fcuda-rdc", "--offload-compress"]) || arg.is("-Xarch_device")
    });
    Ok(())
}
