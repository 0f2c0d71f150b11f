//! Keeps sanitizers that a GPU cannot run out of its pass, where clang would warn of them or fail.

use std::ffi::OsString;

use super::{Draft, Facts, Side, target_flags};
use crate::{
    error::Result,
    target::{self, Item, Target},
};

const SANITIZE: &[&str] = &["-fsanitize="];
/// This is the only sanitizer that GPU code can have, and only on a target with `xnack+`.
const ADDRESS: &str = "address";

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let lists = draft.args.iter().filter_map(|arg| arg.value_of(SANITIZE)?.to_str());
    let Some(has_address) = lists.map(|list| list.split(',').any(|name| name == ADDRESS)).max() else {
        return Ok(());
    };
    let built = targets(&target_flags::read(&draft.args)?);
    let (instrumented, plain): (Vec<_>, Vec<_>) = built.iter().partition(|target| target.xnack == Some(true));
    if facts.compiles_gpu_code() {
        draft.replace("this sanitizer can check the host's code only", |arg| {
            let names = arg.value_of(SANITIZE)?.to_str()?.split(',');
            let (shared, host): (Vec<_>, Vec<_>) =
                names.partition(|name| *name == ADDRESS && !instrumented.is_empty());
            let flag = |names: Vec<&str>| {
                (!names.is_empty()).then(|| OsString::from(format!("-fsanitize={}", names.join(","))))
            };
            let for_host = flag(host).map(|flag| facts.for_side(Side::Host, flag)).unwrap_or_default();
            Some(flag(shared).into_iter().chain(for_host).collect())
        });
    }
    if !has_address || plain.is_empty() {
        return Ok(());
    }
    if !instrumented.is_empty() || !facts.compiles_gpu_code() {
        draft.append("AddressSanitizer leaves out the targets without xnack+", ["-Wno-option-ignored"]);
    }
    let mut lost = targets(&target_flags::read(&facts.own_target_flags)?);
    lost.retain(|named| {
        named.xnack == Some(true) && !instrumented.iter().any(|it| it.processor == named.processor)
    });
    if !lost.is_empty()
        && facts.compiles_gpu_code()
        && facts.probe().is_none()
        && draft.plan.notices.is_empty()
    {
        let lost = target::join(lost, ", ");
        draft.plan.notices.push(format!(
            "{lost} is not among the configured targets, so AddressSanitizer does not check its GPU code"
        ));
    }
    Ok(())
}

fn targets(items: &[Item]) -> Vec<Target> {
    items.iter().flat_map(Item::targets).collect()
}
