//! Applies the target policy to one command, with its exceptions for probes and code objects.

use super::{Draft, Facts};
use crate::{
    cmdline::{args, invocation::Mode},
    error::Result,
    target::{self, Item, Policy, Selection, Wish, variables},
    wrapper::probe::{Probe, cmake},
};

pub fn choose(facts: &Facts, draft: &Draft, named: &[Item]) -> Result<Selection> {
    let (context, probe) = (facts.context, facts.probe());
    let policy = &context.config.policy;
    // A feature test and a device-only compile keep the targets that they name, because the caller records the
    // answer or the code object under that name.
    let kept = match probe {
        Some(Probe::Identification) => return Ok(Selection::empty("CMake's identification of the compiler")),
        Some(Probe::FeatureTest) if facts.is_hip() => {
            cmake::targets_under_test(named, &facts.invocation, &context.host)
        }
        _ if facts.invocation.device_only => named.to_vec(),
        _ => Vec::new(),
    };
    let selection = if !kept.contains(&Item::Native) && kept.iter().any(|item| *item != Item::Nothing) {
        Policy::default().select(&kept, context)?
    } else {
        let added = facts
            .cmake_architectures
            .as_ref()
            .map(|listed| target::without(named, listed))
            .unwrap_or_default();
        match policy
            .select_for_build(&Wish { named, added: &added, forces_wave64: forces_wave64(draft) }, context)
        {
            // A probe is never refused for its targets, because the build system would hide the error and draw a
            // wrong conclusion. A link is not refused here either, since its objects are checked instead.
            Err(_) if probe.is_some() || !facts.compiles_gpu_code() => policy.select(named, context)?,
            selection => selection?,
        }
    };
    match selection {
        Some(selection) => Ok(selection),
        None if probe.is_some()
            || facts.invocation.mode == Mode::Preprocess
            || !facts.compiles_gpu_code() =>
        {
            Ok(Selection::empty("the configuration"))
        }
        None => Err(target::no_target()),
    }
}

fn forces_wave64(draft: &Draft) -> bool {
    let for_every_target =
        draft.args.iter().filter(|arg| !arg.starts_with("-Xarch_") || arg.is("-Xarch_device"));
    let flags = args::parse(for_every_target.filter_map(|arg| arg.words().last()));
    args::switch(&flags, &["-mwavefrontsize64"], &["-mno-wavefrontsize64"]) == Some(true)
}

impl Facts<'_> {
    /// Whether the toolchain file, `env` or `run` has handed the configured targets to the project. If it
    /// then names fewer, that is its own choice.
    pub(super) fn project_has_the_list(&self) -> bool {
        let is_in_variable = || {
            let configured = self.context.targets().ok().flatten();
            configured.is_some_and(|selection| variables::any_lists(&selection.targets, &self.context.host))
        };
        self.is_from_toolchain_file || is_in_variable() || self.context.list_in_root().is_some()
    }

    /// Whether an object that has only some of the targets, and is newer than the settings, must have been
    /// restricted by its project. That needs a file that dates the settings: nothing records when a variable was
    /// changed.
    pub(super) fn can_tell_restriction(&self) -> bool {
        let policy = &self.context.config.policy;
        let is_from_file = self.context.settings_files().any(|file| policy.origin.starts_with(file.as_str()));
        policy.mode == target::Mode::Auto
            && !policy.targets.is_empty()
            && (is_from_file || self.context.list_in_root().is_some())
    }
}
