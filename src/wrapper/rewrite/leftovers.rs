//! Refuses to link objects that were compiled for other targets than the configured ones. A build that
//! lacks dependency files, or whose targets come from a variable, does not compile them again by itself.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    time::SystemTime,
};

use super::{Draft, Facts, link::GpuObject, selection, target_flags};
use crate::{
    error::{Error, Result},
    sys::host::FileId,
    target::{Mode, Selection, Target, join, variables},
    toolchain::pin::Pin,
};

/// What the objects of a link are compared with.
struct Expectation<'a> {
    mode: Mode,
    configured: &'a [Target],
    /// If the link names targets, these are the ones that a compile with the same flags would get.
    for_own_list: Option<Vec<Target>>,
    settings_changed: Option<SystemTime>,
    /// Maps each file to the targets of all its objects together.
    targets_by_file: HashMap<FileId, BTreeSet<&'a Target>>,
}

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let (context, contents) = (facts.context, facts.link_contents(draft)?);
    let objects: Vec<_> =
        contents.linked.iter().chain(&contents.unlinked).filter(|object| !object.file.is_installed).collect();
    if objects.is_empty() || context.config.policy.targets.is_empty() || facts.probe().is_some() {
        return Ok(());
    }
    let Some(selection) = context.targets()? else { return Ok(()) };
    let named = target_flags::read(&facts.own_target_flags)?;
    let mut targets_by_file = HashMap::<_, BTreeSet<_>>::new();
    objects
        .iter()
        .for_each(|object| targets_by_file.entry(object.file.id).or_default().extend(&object.targets));
    let expectation = Expectation {
        mode: context.config.policy.mode,
        configured: &selection.targets,
        for_own_list: (!named.is_empty())
            .then(|| selection::choose(facts, draft, &named).ok())
            .flatten()
            .map(|it| it.targets),
        settings_changed: settings_changed(facts),
        targets_by_file,
    };
    let unexplained = || objects.iter().copied().filter(|object| !expectation.explains(object));
    let compiles_for_the_list = facts.is_hip() && named.is_empty();
    let is_mixed =
        compiles_for_the_list || objects.iter().any(|object| is_same(&object.targets, &selection.targets));
    if let Some(object) = unexplained().find(|object| expectation.is_left_over(object, is_mixed)) {
        return Err(refusal(object, &selection));
    }
    if expectation.mode == Mode::Auto
        && let Some(object) = first_in_doubt(facts, &expectation, unexplained())
    {
        let notice = format!("{}; compile it again if it is left over", difference(object, &selection));
        draft.plan.notices.push(notice);
    }
    Ok(())
}

/// Finds an object with only some of the targets, which the project may have restricted on purpose, but which may
/// also be left over from a shorter list.
fn first_in_doubt<'a>(
    facts: &Facts,
    expectation: &Expectation,
    objects: impl Iterator<Item = &'a GpuObject>,
) -> Option<&'a GpuObject> {
    // An old archive has been judged by all its members together, and has passed.
    let is_prebuilt = |object: &GpuObject| object.is_in_archive() && expectation.is_old(object);
    let mut objects =
        objects.filter(|object| expectation.lacks(&object.targets) && !is_prebuilt(object)).peekable();
    objects.peek()?;
    let context = facts.context;
    // An archive's date does not say when its members were compiled, so a new archive may hold old ones. That
    // cannot happen under CMake, because CMake's dependency files rebuild them after a change of settings.
    let is_cmake = facts
        .invocation
        .inputs
        .iter()
        .any(|input| Path::new(&input.path).iter().any(|part| part == "CMakeFiles"));
    let is_undated = |object: &GpuObject| object.is_in_archive() && !is_cmake;
    // Unless the settings are pinned, a variable or a profile may have shortened the list for a while, and no
    // file's date shows that. Only a project that was handed the list is trusted to have restricted the object,
    // and only if the object's targets have never been handed over as a list of their own.
    let is_pinned = context.pinned_settings_file().is_some();
    let is_trusted = facts.can_tell_restriction() && facts.project_has_the_list();
    let root = context.pin.as_ref().and_then(Pin::root);
    let handed_over = root.map(variables::lists_in_root).unwrap_or_default();
    let is_restricted = |object: &GpuObject| {
        is_pinned || is_trusted && !handed_over.iter().any(|list| is_same(list, &object.targets))
    };
    objects.find(|object| is_undated(object) || !is_restricted(object))
}

fn settings_changed(facts: &Facts) -> Option<SystemTime> {
    let files = facts.context.settings_files().map(ToOwned::to_owned).chain(facts.context.list_in_root());
    // A date in the future is ignored. It would make every object look old, however often it is compiled.
    files.filter_map(|file| file.metadata().ok()?.modified().ok()).filter(|time| time.elapsed().is_ok()).max()
}

fn is_same(one: &[Target], other: &[Target]) -> bool {
    BTreeSet::from_iter(one) == BTreeSet::from_iter(other)
}

fn has_card_of(targets: &[Target], target: &Target) -> bool {
    targets.iter().any(|other| other.overlap(target).is_some())
}

impl Expectation<'_> {
    /// Whether the object has exactly the targets that a compile would get now.
    fn explains(&self, object: &GpuObject) -> bool {
        is_same(&object.targets, self.configured)
            || self.for_own_list.as_ref().is_some_and(|own| is_same(&object.targets, own))
    }

    fn is_old(&self, object: &GpuObject) -> bool {
        self.settings_changed.is_some_and(|changed| object.file.modified < changed)
    }

    /// Whether `held` leaves out one of the configured targets.
    fn lacks(&self, held: &[Target]) -> bool {
        self.configured.iter().any(|target| !has_card_of(held, target))
    }

    /// Whether the object seems to come from earlier settings. `is_mixed` says that another part of the link has
    /// the configured targets.
    fn is_left_over(&self, object: &GpuObject, is_mixed: bool) -> bool {
        let is_old = self.is_old(object);
        let lacks = self.lacks(&object.targets);
        if self.mode == Mode::Fill {
            // In the mode `fill` commands keep their own targets, so only a change of settings in the middle of
            // a build is suspect.
            return is_old && lacks && is_mixed;
        }
        if is_old && object.is_in_archive() {
            // An old archive may be a prebuilt library with members for different GPUs, so it is judged by all
            // its members together.
            return self
                .lacks(&Vec::from_iter(self.targets_by_file[&object.file.id].iter().copied().cloned()));
        }
        let is_restriction = self.mode != Mode::Replace
            && !object.targets.is_empty()
            && object.targets.iter().all(|target| has_card_of(self.configured, target));
        // The old offload driver takes only the link's own targets from `-fgpu-rdc` code, so extra targets in
        // such an object do no harm.
        let drops_spare_targets = object.is_unlinked && !object.is_from_new_driver;
        lacks && !is_restriction || is_old && (lacks || !drops_spare_targets)
    }
}

fn difference(object: &GpuObject, selection: &Selection) -> String {
    let list = |targets: &[Target]| if targets.is_empty() { "no GPU".into() } else { join(targets, ", ") };
    format!(
        "{} was compiled for {}, and {} sets {}",
        object.name,
        list(&object.targets),
        selection.origin,
        list(&selection.targets)
    )
}

fn refusal(object: &GpuObject, selection: &Selection) -> Error {
    Error::new(format!("{}; it seems to be left over from other settings", difference(object, selection))).remedy(
        "compile it again, as after `make clean`; if it is meant to be as it is, name its targets in the link \
         with --offload-arch, and set mode = \"fill\" (ROCWRAP_MODE=fill)",
    )
}
