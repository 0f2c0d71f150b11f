//! The mode `auto`. A project may restrict a file to some of the configured targets, and code that was
//! set up for one wavefront size is never built for another.

use std::slice;

use super::{
    Item, Target, join,
    selection::{Departure, Selection},
};
use crate::error::{Error, Result};

/// What a command says about its targets.
#[derive(Default)]
pub struct Wish<'a> {
    pub named: &'a [Item],
    /// These items of `named` were added by the project itself, beyond its build system's list. If there are
    /// any, only they tell the wavefront size: Kokkos names the one GPU that it is set up for in this way.
    pub added: &'a [Item],
    /// The command has `-mwavefrontsize64`, which gives every target the same wavefront size.
    pub forces_wave64: bool,
}

/// Narrows `selection`, which holds the configured targets, to those that suit a command's own list. `renamed`
/// applies the config's `substitute` and `generic`.
pub(super) fn adapt(
    selection: &mut Selection,
    wish: &Wish,
    renamed: impl Fn(&Target) -> Target,
) -> Result<()> {
    let configured = selection.targets.clone();
    let targets_of = |items: &[Item]| -> Vec<Target> {
        let of_item = |item: &Item| if *item == Item::Native { configured.clone() } else { item.targets() };
        items.iter().flat_map(of_item).map(|target| renamed(&target)).collect()
    };
    let own = targets_of(wish.named);
    if own.is_empty() || configured.is_empty() {
        return Ok(());
    }
    let meets = |item: &Item, others: &[Target], is_alike: fn(&Target, &Target) -> bool| {
        *item == Item::Nothing
            || targets_of(slice::from_ref(item))
                .iter()
                .any(|own| others.iter().any(|other| is_alike(own, other)))
    };
    let is_restriction =
        wish.named.iter().all(|item| meets(item, &configured, |one, other| one.processor == other.processor));
    let set_up_for =
        Some(targets_of(wish.added)).filter(|added| !added.is_empty()).unwrap_or_else(|| own.clone());
    // AddressSanitizer needs xnack+, so a command that names a processor only with xnack+ keeps that feature.
    let needs_xnack = |processor: &str| {
        let mut variants = own.iter().filter(|own| own.processor == processor).peekable();
        variants.peek().is_some() && variants.all(|own| own.xnack == Some(true))
    };
    let built_for = |target: &Target| {
        if !wish.forces_wave64 && !set_up_for.iter().any(|own| own.has_wavefront_size_of(target)) {
            Vec::new()
        } else if is_restriction || needs_xnack(&target.processor) {
            variants_asked_for(target, &own, &configured)
        } else {
            vec![target.clone()]
        }
    };
    selection.targets = configured.iter().flat_map(built_for).collect();
    if selection.targets.is_empty() {
        return Err(other_wavefront_size(&set_up_for, &configured, &selection.origin));
    }
    let is_replaced = |item: &&Item| !meets(item, &selection.targets, Target::shares_cards_with);
    let replaced: Vec<Item> = wish.named.iter().filter(is_replaced).cloned().collect();
    let left_out: Vec<Target> =
        configured.iter().filter(|target| built_for(target).is_empty()).cloned().collect();
    selection.departure =
        (!replaced.is_empty() || !left_out.is_empty()).then_some(Departure { replaced, left_out });
    Ok(())
}

/// Returns the variants of a configured target that have the features which the command asks for. If those
/// contradict every configured variant of the processor, the config wins.
fn variants_asked_for(target: &Target, own: &[Target], configured: &[Target]) -> Vec<Target> {
    let of_processor = own.iter().filter(|own| own.processor == target.processor);
    let is_contradicted = |own: &Target| !configured.iter().any(|other| own.shares_cards_with(other));
    of_processor
        .filter_map(|own| if is_contradicted(own) { Some(target.clone()) } else { own.overlap(target) })
        .collect()
}

fn other_wavefront_size(own: &[Target], configured: &[Target], origin: &str) -> Error {
    let lanes = |target: &Target| target.wavefront_size().unwrap_or_default();
    Error::new(format!(
        "this command is for {}, whose wavefronts have {} lanes, and {origin} sets {}, with {}; \
         code that counts on one size computes wrong results with the other",
        join(own, ", "),
        lanes(&own[0]),
        join(configured, ", "),
        lanes(&configured[0]),
    ))
    .remedy(format!(
        "choose the GPU with the project's own option, such as -DGPU_TARGETS={}, or set mode = \"replace\" \
         (ROCWRAP_MODE=replace) if its code suits both sizes",
        configured[0]
    ))
}
