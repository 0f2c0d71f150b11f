//! Which targets a command gets.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    Item, Selection, Target,
    auto::{self, Wish},
    join,
};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Auto,
    Replace,
    Intersect,
    Fill,
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub targets: Vec<Item>,
    /// Where `targets` was set.
    pub origin: String,
    pub mode: Mode,
    pub exclude: Vec<Item>,
    /// Maps a processor to the one that is built in its place.
    pub substitute: BTreeMap<String, String>,
    pub generic: bool,
}

/// The questions that the policy has about the machine. They are asked only when needed, since the answers read
/// the disk.
pub trait Surroundings {
    /// Returns the targets that another tool's variable or file lists, and the name of that variable or file.
    fn listed(&self) -> Result<Option<(Vec<Item>, String)>>;
    fn gpus(&self) -> Vec<Target>;
    fn can_build(&self, target: &Target) -> bool;
}

/// The error for a build of GPU code when no source names a target.
pub fn no_target() -> Error {
    Error::new("no GPU target is set: none in the config, on the command line or in the environment, and no GPU in sysfs").remedy(
        "run `rocwrap init --targets gfx1100` with your GPU's name, set ROCWRAP_TARGETS=gfx1100, or pass \
         --offload-arch=gfx1100; gfx000 builds no GPU code, on purpose",
    )
}

impl Policy {
    /// Chooses the targets for a command that names `named`, or returns `None` if nothing gives any. The mode
    /// `auto` acts as `replace` here; `select_for_build` applies its own rules.
    pub fn select(&self, named: &[Item], around: &impl Surroundings) -> Result<Option<Selection>> {
        let names_some = named.iter().any(|item| matches!(item, Item::Target(_) | Item::Family(_)));
        let keeps_own = self.targets.is_empty() || self.mode == Mode::Fill;
        let written = if keeps_own && (names_some || named.contains(&Item::Nothing)) {
            self.own_list(named, around)?
        } else {
            self.default_list(around)?
        };
        let Some(mut selection) = written else { return Ok(None) };
        if selection.targets.is_empty() {
            return Ok(Some(selection));
        }
        self.exclude_from(&mut selection)?;
        selection.rename(|target| self.substituted(target), "is substituted by");
        if self.mode == Mode::Intersect && !keeps_own && names_some && !named.contains(&Item::Native) {
            self.intersect(&mut selection, named)?;
        }
        selection.rename(|target| self.folded(target), "is folded into");
        selection.reconcile();
        self.exclude_from(&mut selection)?;
        Ok(Some(selection))
    }

    /// Like `select`, for a compile or link, where the mode `auto` may narrow the list or refuse it.
    pub fn select_for_build(&self, wish: &Wish, around: &impl Surroundings) -> Result<Option<Selection>> {
        let mut selection = self.select(wish.named, around)?;
        if let Some(selection) =
            selection.as_mut().filter(|_| self.mode == Mode::Auto && !self.targets.is_empty())
        {
            auto::adapt(selection, wish, |target| self.renamed(target))?;
            selection.reconcile();
        }
        Ok(selection)
    }

    /// Applies `substitute` and then `generic` to a target.
    pub fn renamed(&self, target: &Target) -> Target {
        self.folded(&self.substituted(target))
    }

    fn substituted(&self, target: &Target) -> Target {
        target.moved_to(self.substitute.get(&target.processor).unwrap_or(&target.processor))
    }

    fn folded(&self, target: &Target) -> Target {
        target.moved_to(target.generic().filter(|_| self.generic).unwrap_or(&target.processor))
    }

    /// Expands the command's own list, in which `native` means the default list.
    fn own_list(&self, named: &[Item], around: &impl Surroundings) -> Result<Option<Selection>> {
        let native = || Ok(self.default_list(around)?.ok_or_else(no_target)?.targets);
        expand(named, "the command line".into(), around, native)
    }

    /// Returns the list for a command that names no target: the configured one, else another tool's, else the
    /// machine's GPUs.
    fn default_list(&self, around: &impl Surroundings) -> Result<Option<Selection>> {
        let configured = (!self.targets.is_empty()).then(|| (self.targets.clone(), self.origin.clone()));
        let (items, origin) = match configured {
            Some(configured) => configured,
            None => around.listed()?.unwrap_or((vec![Item::Native], "the GPUs in sysfs".into())),
        };
        expand(&items, origin, around, || Ok(around.gpus()))
    }

    fn intersect(&self, selection: &mut Selection, named: &[Item]) -> Result<()> {
        let own: Vec<_> =
            named.iter().flat_map(Item::targets).map(|target| self.substituted(&target)).collect();
        let configured = std::mem::take(&mut selection.targets);
        for target in &configured {
            let shared: Vec<_> = own.iter().filter_map(|other| target.overlap(other)).collect();
            if shared.is_empty() {
                selection.notes.push(format!(
                    "{target} is left out: the mode is intersect and the command does not name it"
                ));
            }
            selection.targets.extend(shared);
        }
        if selection.targets.is_empty() {
            return Err(Error::new(format!(
                "the mode is intersect, and the command's targets ({}) include none of those from {} ({})",
                join(named, ", "),
                selection.origin,
                join(configured, ", ")
            ))
            .remedy(
                "configure a target that this project supports, substitute one, or set mode = \"replace\"",
            ));
        }
        Ok(())
    }

    fn exclude_from(&self, selection: &mut Selection) -> Result<()> {
        let excluded: Vec<_> = self.exclude.iter().flat_map(Item::targets).collect();
        let is_excluded = |target: &mut Target| excluded.iter().any(|other| other.includes(target));
        let dropped: Vec<_> = selection.targets.extract_if(.., is_excluded).collect();
        if selection.targets.is_empty() {
            return Err(Error::new(format!(
                "`exclude` removes every target from {} ({})",
                selection.origin,
                join(dropped, ", ")
            ))
            .remedy("set `targets`, or take one out of `exclude`"));
        }
        selection.notes.extend(dropped.iter().map(|target| format!("{target} is excluded")));
        Ok(())
    }
}

/// Expands `native` and families. A family gives the members that the toolchain can build, or all members if it
/// can build none.
fn expand(
    items: &[Item],
    origin: String,
    around: &impl Surroundings,
    native: impl Fn() -> Result<Vec<Target>>,
) -> Result<Option<Selection>> {
    let mut selection = Selection::empty(origin);
    for item in items {
        let mut targets = if *item == Item::Native { native()? } else { item.targets() };
        if *item == Item::Native && targets.is_empty() {
            selection.notes.push("native adds nothing: there is no GPU in sysfs".into());
        }
        if matches!(item, Item::Family(_)) && targets.iter().any(|target| around.can_build(target)) {
            let skipped = targets.extract_if(.., |target| !around.can_build(target));
            selection.notes.extend(
                skipped.map(|target| {
                    format!("{target}, of {item}, is left out: this toolchain cannot build it")
                }),
            );
        }
        selection.targets.extend(targets);
    }
    Ok((!selection.targets.is_empty() || items.contains(&Item::Nothing)).then_some(selection))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::{parse_items, parse_list};

    /// The fields are a variable's list and the machine's GPUs. The toolchain can build everything but gfx1103.
    struct Machine(&'static str, &'static str);

    impl Surroundings for Machine {
        fn listed(&self) -> Result<Option<(Vec<Item>, String)>> {
            Ok((!self.0.is_empty()).then(|| (parse_items(self.0).unwrap(), "a variable".into())))
        }

        fn gpus(&self) -> Vec<Target> {
            parse_list(self.1).unwrap()
        }

        fn can_build(&self, target: &Target) -> bool {
            target.processor != "gfx1103"
        }
    }

    fn policy(targets: &str, mode: Mode) -> Policy {
        Policy { targets: parse_items(targets).unwrap(), mode, ..Default::default() }
    }

    fn on(machine: Machine, policy: &Policy, named: &str) -> String {
        match policy
            .select_for_build(&Wish { named: &parse_items(named).unwrap(), ..Wish::default() }, &machine)
        {
            Ok(Some(selection)) => join(selection.targets, " "),
            Ok(None) => "unset".into(),
            Err(error) => error.cause,
        }
    }

    fn get(policy: &Policy, named: &str) -> String {
        on(Machine("", ""), policy, named)
    }

    #[test]
    fn each_mode_follows_the_table() {
        for (mode, when_named) in
            [(Mode::Replace, "gfx1100 gfx900"), (Mode::Intersect, "gfx900"), (Mode::Fill, "gfx900 gfx906")]
        {
            let policy = policy("gfx1100 gfx900", mode);
            assert_eq!(get(&policy, "gfx900 gfx906"), when_named);
            assert_eq!(get(&policy, ""), "gfx1100 gfx900");
            assert_eq!(get(&policy, "native"), "gfx1100 gfx900");
        }
        assert!(get(&policy("gfx1100", Mode::Intersect), "gfx900").contains("include none"));
    }

    #[test]
    fn auto_keeps_a_restriction_and_never_changes_the_wavefront_size() {
        let policy = policy("gfx1100 gfx1030 gfx942:xnack-", Mode::Auto);
        for (named, expected) in [
            ("", "gfx1100 gfx1030 gfx942:xnack-"),
            ("native", "gfx1100 gfx1030 gfx942:xnack-"),
            ("native gfx1030", "gfx1100 gfx1030 gfx942:xnack-"),
            ("gfx000", "gfx1100 gfx1030 gfx942:xnack-"),
            ("gfx1030", "gfx1030"),
            ("gfx000 gfx1030", "gfx1030"),
            ("rdna3", "gfx1100"),
            ("gfx942", "gfx942:xnack-"),
            ("gfx942:sramecc+", "gfx942:sramecc+:xnack-"),
            ("gfx942:xnack+ gfx1030", "gfx1030 gfx942:xnack-"),
            ("gfx1200", "gfx1100 gfx1030"),
            ("gfx11-generic", "gfx1100 gfx1030"),
            ("gfx1030 gfx1031", "gfx1100 gfx1030"),
            ("gfx9-4-generic", "gfx942:xnack-"),
            ("gfx90a gfx1010", "gfx1100 gfx1030 gfx942:xnack-"),
            ("amdgcnspirv", "gfx1100 gfx1030 gfx942:xnack-"),
        ] {
            assert_eq!(get(&policy, named), expected, "{named}");
        }
    }

    #[test]
    fn auto_sees_a_target_under_its_new_name_and_with_its_own_wavefront_size() {
        let mut policy = policy("gfx1031 gfx1100", Mode::Auto);
        policy.substitute.insert("gfx1031".into(), "gfx1030".into());
        assert_eq!(get(&policy, "gfx1031"), "gfx1030");
        assert!(get(&policy, "gfx90a fiji").contains("64 lanes"));
        policy.generic = true;
        assert_eq!(get(&policy, "gfx1100"), "gfx11-generic");
    }

    #[test]
    fn with_nothing_configured_the_sources_are_tried_in_order() {
        let none = policy("", Mode::Replace);
        assert_eq!(on(Machine("gfx906", "gfx908"), &none, "gfx900"), "gfx900");
        assert_eq!(on(Machine("gfx906", "gfx908"), &none, "native"), "gfx906");
        assert_eq!(on(Machine("", "gfx908 gfx908"), &none, ""), "gfx908");
        assert_eq!(on(Machine("gfx000", "gfx908"), &none, ""), "");
        assert_eq!(get(&none, ""), "unset");
        assert_eq!(get(&policy("native", Mode::Replace), "gfx900"), "unset");
    }

    #[test]
    fn a_family_is_the_members_that_can_be_built() {
        assert_eq!(get(&policy("rdna3", Mode::Replace), ""), "gfx1100 gfx1101 gfx1102");
    }

    #[test]
    fn excludes_then_substitutes_then_folds() {
        let mut policy = policy("gfx1036 gfx1031 gfx1030 gfx906:sramecc+:xnack- gfx90a", Mode::Replace);
        policy.exclude = parse_items("gfx1036").unwrap();
        policy.substitute.insert("gfx1031".into(), "gfx1030".into());
        assert_eq!(get(&policy, ""), "gfx1030 gfx906:sramecc+:xnack- gfx90a");
        policy.generic = true;
        assert_eq!(get(&policy, ""), "gfx10-3-generic gfx9-generic:xnack- gfx90a");
        policy.targets.truncate(1);
        assert!(get(&policy, "").contains("removes every target"));
    }

    #[test]
    fn features_are_reconciled_without_losing_a_card() {
        assert_eq!(get(&policy("", Mode::Replace), "gfx90a gfx90a:xnack+"), "gfx90a:xnack- gfx90a:xnack+");
        assert_eq!(get(&policy("gfx90a", Mode::Intersect), "gfx90a:xnack+ gfx900"), "gfx90a:xnack+");
    }
}
