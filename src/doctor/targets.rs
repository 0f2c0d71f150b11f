//! Checks the targets in force against the toolchain and against this machine's GPUs.

use std::collections::BTreeSet;

use crate::{
    context::Context,
    finding::{Finding, Severity},
    target::{self, Item, Selection, Target, card, join, sysfs},
    toolchain::discover::Toolchain,
};

pub const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

pub fn select(context: &Context, findings: &mut Vec<Finding>) -> Option<Selection> {
    match context.targets() {
        Ok(Some(selection)) => return Some(selection),
        // This is only a note, because each build may still name its own targets.
        Ok(None) => findings.push(Finding::from_error("no-targets", Severity::Note, target::no_target())),
        Err(error) => findings.push(Finding::from_error("bad-targets", Severity::Error, error)),
    }
    None
}

pub fn check(targets: &[Target], toolchain: &Toolchain, context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    if toolchain.clang.is_some() && toolchain.bitcode.is_some() {
        let errors = targets.iter().filter_map(|target| toolchain.check_target(target).err());
        findings
            .extend(errors.map(|error| Finding::from_error("unsupported-target", Severity::Error, error)));
    }
    if !targets.is_empty() {
        findings.extend(overrides(targets, context));
        findings.extend(uncovered_gpus(targets, context));
    }
    findings
}

/// Whether the GPU can load code for any of the targets. sysfs does not say how its sramecc is set, so either
/// setting counts.
fn covers(targets: &[Target], gpu: &Target) -> bool {
    [false, true].iter().any(|&on| card::can_load(&Target { sramecc: Some(on), ..gpu.clone() }, targets))
}

/// Returns the processor whose code `gpu` gets through the `substitute` setting, if it gets none of its own.
fn substitute_for<'a>(gpu: &Target, targets: &[Target], context: &'a Context) -> Option<&'a String> {
    let substitute = context.config.policy.substitute.get(&gpu.processor)?;
    (!covers(targets, gpu) && covers(targets, &Target::bare(substitute))).then_some(substitute)
}

fn overrides(targets: &[Target], context: &Context) -> Vec<Finding> {
    let (host, gpus) = (&context.host, sysfs::gpus(&context.host));
    let needed = |processor: &String| {
        let gpu = Target::bare(processor);
        let substitute = substitute_for(&gpu, targets, context)?;
        let version = override_version(substitute)?;
        let is_set = host.var(OVERRIDE).is_some_and(|value| value == version.as_str());
        let severity = if gpus.contains(&gpu) && !is_set { Severity::Warning } else { Severity::Note };
        let cause = format!(
            "{gpu} gets code for {substitute}, which the runtime loads only with {OVERRIDE}={version}"
        );
        let remedy = if is_set {
            "keep it set wherever the programs run".into()
        } else {
            format!("run the programs with {OVERRIDE}={version}")
        };
        Some(Finding::new("needs-override", severity, cause, remedy))
    };
    context.config.policy.substitute.keys().filter_map(needed).collect()
}

/// Returns the value of `HSA_OVERRIDE_GFX_VERSION` for a processor. The last two characters of the name are
/// hexadecimal digits, so gfx90a is 9.0.10.
fn override_version(processor: &str) -> Option<String> {
    let digits = processor.strip_prefix("gfx")?;
    let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    let (major, rest) = (major.parse::<u32>().ok()?, u8::from_str_radix(rest, 16).ok()?);
    Some(format!("{major}.{}.{}", rest >> 4, rest & 0xf))
}

fn uncovered_gpus(targets: &[Target], context: &Context) -> Vec<Finding> {
    let excluded: Vec<_> = context.config.policy.exclude.iter().flat_map(Item::targets).collect();
    let gpus: BTreeSet<_> =
        sysfs::gpus(&context.host).into_iter().zip(sysfs::native(&context.host)).collect();
    let uncovered = |(gpu, seen_as): (Target, Target)| {
        let has_other_advice = substitute_for(&gpu, targets, context).is_some() || excluded.contains(&gpu);
        if has_other_advice || covers(targets, &seen_as) {
            return None;
        }
        let (alias, unset) = if seen_as == gpu {
            Default::default()
        } else {
            (format!(", which {OVERRIDE} turns into {seen_as},"), format!("unset {OVERRIDE}, or "))
        };
        let cause = format!("this machine's {gpu}{alias} cannot run code for {}", join(targets, ", "));
        let remedy =
            format!("{unset}add \"{seen_as}\" to `targets`, or \"{gpu}\" to `exclude` if you do not use it");
        Some(Finding::new("gpu-not-covered", Severity::Warning, cause, remedy))
    };
    gpus.into_iter().filter_map(uncovered).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_override_is_written_in_decimal() {
        assert_eq!(override_version("gfx1030").unwrap(), "10.3.0");
        assert_eq!(override_version("gfx90a").unwrap(), "9.0.10");
        assert_eq!(override_version("gfx11-generic"), None);
    }
}
