//! The mode `auto`. A project may restrict a file to some of the configured targets, and code that was
//! set up for one wavefront size is never built for another.

use super::{Item, Target, join, policy::Selection};
use crate::error::{Error, Result};

/// How a command's targets differ from its own list or from the configured one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Departure {
    /// What the command names and does not get. If this is empty, it has only restricted the list.
    pub replaced: Vec<Item>,
    /// The configured targets that it does not get.
    pub left_out: Vec<Target>,
}

/// Narrows `selection`, which holds the configured targets, to those that suit a command's own list.
pub(super) fn adapt(
    selection: &mut Selection,
    named: &[Item],
    renamed: impl Fn(&Target) -> Target,
    forces_wave64: bool,
) -> Result<()> {
    let configured = selection.targets.clone();
    let stands_for = |item: &Item| match item {
        Item::Native => configured.clone(),
        item => item.targets().iter().map(&renamed).collect(),
    };
    let named: Vec<&Item> = named.iter().filter(|item| **item != Item::Nothing).collect();
    let own: Vec<Target> = named.iter().flat_map(|item| stands_for(item)).collect();
    if own.is_empty() || configured.is_empty() {
        return Ok(());
    }
    let is_among_configured = |item: &Item, is_alike: fn(&Target, &Target) -> bool| {
        stands_for(item).iter().any(|own| configured.iter().any(|target| is_alike(own, target)))
    };
    let is_restriction =
        named.iter().all(|item| is_among_configured(item, |one, other| one.processor == other.processor));
    let built_for = |target: &Target| match () {
        _ if is_restriction => variants_asked_for(target, &own, &configured),
        _ if forces_wave64 || own.iter().any(|own| own.has_wavefront_size_of(target)) => vec![target.clone()],
        _ => Vec::new(),
    };
    selection.targets = configured.iter().flat_map(built_for).collect();
    if selection.targets.is_empty() {
        return Err(other_wavefront_size(&named, &own[0], &configured, &selection.origin));
    }
    let replaced = named.iter().filter(|item| !is_among_configured(item, Target::shares_cards_with));
    let replaced: Vec<Item> = replaced.map(|&item| item.clone()).collect();
    let left_out: Vec<Target> =
        configured.iter().filter(|target| built_for(target).is_empty()).cloned().collect();
    selection.departure =
        (!replaced.is_empty() || !left_out.is_empty()).then_some(Departure { replaced, left_out });
    Ok(())
}

/// A configured target with the features that the command adds. If the command's features contradict
/// every configured variant of the processor, the config wins.
fn variants_asked_for(target: &Target, own: &[Target], configured: &[Target]) -> Vec<Target> {
    let of_processor = own.iter().filter(|own| own.processor == target.processor);
    let is_contradicted = |own: &Target| !configured.iter().any(|other| own.shares_cards_with(other));
    of_processor
        .filter_map(|own| if is_contradicted(own) { Some(target.clone()) } else { own.overlap(target) })
        .collect()
}

fn other_wavefront_size(named: &[&Item], own: &Target, configured: &[Target], origin: &str) -> Error {
    let lanes = |target: &Target| target.wavefront_size().unwrap_or_default();
    Error::new(format!(
        "this command is for {}, whose wavefronts have {} lanes, and {origin} sets {}, with {}; \
         code that counts on one size computes wrong results with the other",
        join(named, ", "),
        lanes(own),
        join(configured, ", "),
        lanes(&configured[0]),
    ))
    .remedy(format!(
        "choose the GPU with the project's own option, such as -DGPU_TARGETS={}, or set mode = \"replace\" \
         (ROCWRAP_MODE=replace) if its code suits both sizes",
        configured[0]
    ))
}

impl Departure {
    /// One line for the user.
    pub fn describe(&self, selection: &Selection) -> String {
        let (built, origin) = (join(&selection.targets, ", "), &selection.origin);
        let left_out = join(&self.left_out, ", ");
        if self.replaced.is_empty() {
            return format!(
                "the command names only {built}, so it is not built for {left_out} (from {origin})"
            );
        }
        let line = format!("building for {built} (from {origin}) in place of {}", join(&self.replaced, ", "));
        if left_out.is_empty() { line } else { format!("{line}, and not for {left_out}") }
    }
}
