//! Gives a command the targets that the policy chooses.

use super::{Draft, Driver, Facts, device_link, openmp, selection, target_flags};
use crate::{
    cmdline::invocation::{Mode, OPENMP_TARGETS, RDC},
    error::{Error, Result},
    target::Selection,
};

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let links_gpu_code = device_link::is_needed(facts, draft)?;
    if !facts.compiles_gpu_code() && !links_gpu_code {
        let offloads_openmp = offloads_openmp(facts, draft)?;
        if !offloads_openmp && (facts.driver == Driver::Hip || !facts.invocation.has_sources()) {
            draft.remove("this command builds no GPU code", target_flags::is_target_flag);
        }
        if !(offloads_openmp && facts.is_link() && openmp::is_for_amd_gpus(&draft.args)) {
            return Ok(());
        }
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
    let selection = selection::choose(facts, draft, &named)?;
    if selection.targets.is_empty() {
        build_none(facts, draft, &selection.origin)?;
    } else if facts.compiles_gpu_code()
        && !facts.invocation.host_only
        && !draft.has_match(&["-nogpulib", "--no-offloadlib", "--hip-device-lib=*"])
    {
        selection.targets.iter().try_for_each(|target| facts.toolchain.check_target(target))?;
    }
    if links_gpu_code {
        device_link::check_objects(facts, draft, &selection)?;
    }
    selection.notes.iter().for_each(|note| draft.note(note));
    report_departure(facts, draft, &selection);
    target_flags::write(draft, &format!("the targets come from {}", selection.origin), &selection.targets);
    target_flags::follow(draft, &facts.context.config.policy, &selection.targets);
    Ok(())
}

/// Whether the command's target flags are meant for OpenMP, which takes the same ones as HIP. In a link,
/// `-fopenmp` alone does not make them so, because there they are usually meant for HIP's objects.
fn offloads_openmp(facts: &Facts, draft: &Draft) -> Result<bool> {
    let is_hip_link = draft.has(&["--hip-link"]);
    Ok(openmp::is_on(&draft.args)
        && (draft.has_match(OPENMP_TARGETS)
            || facts.invocation.has_sources() && !is_hip_link
            || facts.link_contents(draft)?.has_openmp_code))
}

fn report_departure(facts: &Facts, draft: &mut Draft, selection: &Selection) {
    let Some(departure) = &selection.departure else { return };
    let is_own_choice = departure.replaced.is_empty() && facts.project_has_the_list();
    let builds_gpu_code = facts.invocation.mode > Mode::Preprocess && !facts.invocation.host_only;
    if builds_gpu_code && !is_own_choice && facts.probe().is_none() {
        draft.plan.notices.push(departure.describe(selection));
    } else {
        draft.note(&departure.describe(selection));
    }
}

/// Makes the command build no GPU code. Without a target clang would pick a default of its own, so only the host
/// side is compiled, with an empty GPU binary that keeps the object linkable.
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
        arg.is_any(RDC)
            || arg.is_any(&["--offload-compress", "-Xarch_device"])
            || arg.matches_any(OPENMP_TARGETS) && arg.word().as_encoded_bytes().ends_with(b"amdhsa")
    });
    Ok(())
}
