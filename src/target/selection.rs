//! The targets that a command gets, with the reasons.

use super::{Item, Target, join};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// This is empty for `gfx000`, which asks for no GPU code.
    pub targets: Vec<Target>,
    pub origin: String,
    /// Each way in which `targets` differs from what was written.
    pub notes: Vec<String>,
    /// This is set if the mode `auto` has replaced one of the command's targets or left out a configured one.
    pub departure: Option<Departure>,
}

/// How a command's targets differ from its own list or from the configured one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Departure {
    /// The command names these and is not built for them.
    pub replaced: Vec<Item>,
    /// These are configured, and the command is not built for them.
    pub left_out: Vec<Target>,
}

impl Selection {
    pub fn empty(origin: impl Into<String>) -> Self {
        Self { targets: Vec::new(), origin: origin.into(), notes: Vec::new(), departure: None }
    }

    pub(super) fn rename(&mut self, rename: impl Fn(&Target) -> Target, verb: &str) {
        for target in &mut self.targets {
            let renamed = rename(target);
            if renamed != *target {
                self.notes.push(format!("{target} {verb} {renamed}"));
                *target = renamed;
            }
        }
    }

    /// Makes all entries for a processor name the same features, as clang requires. An entry that leaves open a
    /// feature which another one names becomes two, one for each setting. Duplicates are removed.
    pub(super) fn reconcile(&mut self) {
        let written = std::mem::take(&mut self.targets);
        for target in &written {
            let settings = |feature: fn(&Target) -> Option<bool>| {
                let named_by_another = written
                    .iter()
                    .any(|other| other.processor == target.processor && feature(other).is_some());
                if feature(target).is_none() && named_by_another {
                    vec![Some(false), Some(true)]
                } else {
                    vec![feature(target)]
                }
            };
            let mut variants = Vec::new();
            for sramecc in settings(|target| target.sramecc) {
                variants.extend(settings(|target| target.xnack).into_iter().map(|xnack| Target {
                    sramecc,
                    xnack,
                    ..target.clone()
                }));
            }
            if variants.len() > 1 {
                self.notes.push(format!(
                    "{target} becomes {}, since another entry names a feature",
                    join(&variants, " and ")
                ));
            }
            variants.retain(|variant| !self.targets.contains(variant));
            self.targets.extend(variants);
        }
    }
}

impl Departure {
    /// Describes the departure in one line for the user.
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
