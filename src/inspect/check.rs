//! The checks of `--expect` and `--runs-on`. Both judge each bundle separately, because a program that lacks a
//! target in one bundle fails on that card, whatever the other bundles hold.

use std::{collections::BTreeSet, path::Path};

use serde::Serialize;

use super::inventory::{Found, Inventory};
use crate::{
    objfile::model::Contents,
    target::{Target, card, join},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Problem {
    Missing,
    PartlyMissing,
    NoKernels,
    Extra,
    /// The code is in packs that are not installed.
    External,
}

#[derive(Debug, Serialize)]
pub struct Mismatch {
    pub path: String,
    pub problem: Problem,
    pub target: Target,
    pub message: String,
}

#[derive(Debug, Serialize)]
pub struct Subset {
    pub path: String,
    pub bundle: String,
    pub targets: Vec<Target>,
    pub lacks: Vec<Target>,
}

/// The unit that a check passes or fails: one file, or all the per-target files together.
pub struct Subject<'a> {
    name: String,
    /// Each bundle's place and targets.
    bundles: Vec<(String, Vec<&'a Target>)>,
    without_kernels: &'a [Target],
    external: &'a [String],
    /// The subject is a set of per-target files. Each entry of `bundles` is then a file, and a target need be in
    /// only one of them.
    is_set: bool,
}

impl<'a> Subject<'a> {
    pub fn file(path: &Path, contents: &'a Contents) -> Self {
        let bundles = contents.bundles.iter();
        Self {
            bundles: bundles
                .map(|it| (it.place(), it.code.iter().map(|code| &code.target).collect()))
                .collect(),
            without_kernels: &contents.without_kernels,
            external: &contents.external,
            ..Self::empty(path)
        }
    }

    fn empty(path: &Path) -> Self {
        let name = path.display().to_string();
        Self { name, bundles: Vec::new(), without_kernels: &[], external: &[], is_set: false }
    }

    fn set(first: &Found, files: &[&'a Found]) -> Self {
        let targets = |file: &'a Found| {
            let code = file.contents.bundles.iter().flat_map(|bundle| &bundle.code);
            (file.path.display().to_string(), code.map(|code| &code.target).collect())
        };
        let name = match (&first.tree, files.len()) {
            (_, 1) => first.path.display().to_string(),
            (Some(tree), _) => format!("{} (per-target files)", tree.display()),
            (None, count) => format!("{} and {} more", first.path.display(), count - 1),
        };
        let bundles = files.iter().copied().map(targets).collect();
        Self { name, bundles, is_set: true, ..Self::empty(&first.path) }
    }

    /// Lists the targets of `expected` that the subject lacks, and those that it has beyond them.
    fn compare(&self, expected: &[Target], allows_subsets: bool) -> Vec<Mismatch> {
        let missing = expected.iter().filter_map(|target| {
            self.lack(target, &format!("missing {target}"), |held| held.contains(&target), allows_subsets)
        });
        let extra = self.held().into_iter().filter(|target| !expected.contains(target)).map(|target| {
            let places = self.places(|held| held.contains(&target));
            let everywhere = places.len() == self.bundles.len() && (!self.is_set || places.len() == 1);
            let detail = if everywhere { String::new() } else { self.share(&places) };
            self.mismatch(Problem::Extra, target, format!("extra {target}{detail}"))
        });
        let unknown = expected.is_empty().then(|| self.absent_packs(&Target::bare("gfx000"))).flatten();
        missing.chain(extra).chain(unknown).collect()
    }

    /// Returns the reason why `card` cannot run the subject, or `None` if it can.
    pub fn cannot_run(&self, card: &Target) -> Option<Mismatch> {
        let loads = |held: &[&Target]| card::can_load(card, held.iter().copied());
        let mut mismatch = self.lack(card, &format!("no code that {card} can load"), loads, false)?;
        let near = self.held().into_iter().filter(|held| card::suits_processor(held, card));
        let near = join(near, ", ");
        if mismatch.problem == Problem::Missing && !near.is_empty() {
            mismatch.message += &format!("; there is only {near}");
        }
        Some(mismatch)
    }

    /// Returns a mismatch unless the targets of every bundle pass `satisfy`. With `allows_subsets`, one bundle
    /// that passes is enough. `lack` is the start of the message.
    fn lack(
        &self,
        target: &Target,
        lack: &str,
        satisfy: impl Fn(&[&Target]) -> bool,
        allows_subsets: bool,
    ) -> Option<Mismatch> {
        if let Some(mismatch) = self.absent_packs(target) {
            return Some(mismatch);
        }
        let held = Vec::from_iter(self.held());
        let with_kernels: Vec<_> =
            held.iter().copied().filter(|it| !self.without_kernels.contains(it)).collect();
        let lacking = self.places(|held| !satisfy(held));
        let (problem, message) = if held.is_empty() {
            (Problem::Missing, format!("{lack}: there is no GPU code"))
        } else if !satisfy(&held) {
            (Problem::Missing, lack.to_owned())
        } else if !self.is_set && !allows_subsets && !lacking.is_empty() {
            (Problem::PartlyMissing, format!("{lack}{}", self.share(&lacking)))
        } else if !satisfy(&with_kernels) {
            (
                Problem::NoKernels,
                format!("no kernels for {target}; were -fgpu-rdc objects compiled for other targets?"),
            )
        } else {
            return None;
        };
        Some(self.mismatch(problem, target, message))
    }

    fn absent_packs(&self, target: &Target) -> Option<Mismatch> {
        (self.bundles.is_empty() && !self.external.is_empty()).then(|| {
            let packs = self.external.join(", ");
            let message = format!("cannot confirm {target}: the code is in {packs}, which is not there");
            self.mismatch(Problem::External, target, message)
        })
    }

    fn held(&self) -> BTreeSet<&'a Target> {
        self.bundles.iter().flat_map(|(_, targets)| targets).copied().collect()
    }

    fn places(&self, matches: impl Fn(&[&Target]) -> bool) -> Vec<&str> {
        self.bundles.iter().filter(|(_, held)| matches(held)).map(|(place, _)| place.as_str()).collect()
    }

    /// Formats the end of a message, such as " in 2 of 66 bundles (offset 0x1000, offset 0x9000)".
    fn share(&self, places: &[&str]) -> String {
        const SHOWN: usize = 3;
        let unit = if self.is_set { "files" } else { "bundles" };
        let more = if places.len() > SHOWN { ", ..." } else { "" };
        let shown = join(places.iter().take(SHOWN), ", ");
        format!(" in {} of {} {unit} ({shown}{more})", places.len(), self.bundles.len())
    }

    fn mismatch(&self, problem: Problem, target: &Target, message: String) -> Mismatch {
        Mismatch { path: self.name.clone(), problem, target: target.clone(), message }
    }
}

impl Inventory {
    /// Compares every subject with `expected`. With `allows_subsets`, a file may lack targets in some or all of
    /// its bundles, as long as it has GPU code and each target is in some file.
    pub fn expect(&self, expected: &[Target], allows_subsets: bool) -> Vec<Mismatch> {
        let subjects = self.subjects();
        let held: BTreeSet<_> = subjects.iter().flat_map(Subject::held).collect();
        let compare = |subject: &Subject| {
            let mut mismatches = subject.compare(expected, allows_subsets);
            if allows_subsets && !subject.is_set && !subject.bundles.is_empty() {
                mismatches.retain(|it| it.problem != Problem::Missing || !held.contains(&it.target));
            }
            mismatches
        };
        subjects.iter().flat_map(compare).collect()
    }

    /// The bundles that hold only some of `expected`.
    pub fn subsets(&self, expected: &[Target]) -> Vec<Subset> {
        let subjects = self.subjects().into_iter().filter(|subject| !subject.is_set);
        let of_subject = |Subject { name, bundles, .. }: Subject| {
            let subset = |(bundle, held): (String, Vec<&Target>)| {
                let (targets, lacks) = expected.iter().cloned().partition(|target| held.contains(&target));
                Subset { path: name.clone(), bundle, targets, lacks }
            };
            bundles.into_iter().map(subset).collect::<Vec<_>>()
        };
        subjects
            .flat_map(of_subject)
            .filter(|subset| !subset.targets.is_empty() && !subset.lacks.is_empty())
            .collect()
    }

    pub fn runs_on(&self, cards: &[Target]) -> Vec<Mismatch> {
        let subjects = self.subjects();
        subjects.iter().flat_map(|subject| cards.iter().filter_map(|card| subject.cannot_run(card))).collect()
    }

    fn subjects(&self) -> Vec<Subject<'_>> {
        let (set, whole): (Vec<_>, Vec<_>) = self.files.iter().partition(|file| file.is_per_target());
        let files = whole.into_iter().map(|file| Subject::file(&file.path, &file.contents));
        let set = set.first().map(|first| Subject::set(first, &set));
        files.chain(set).chain(self.empty_trees.iter().map(|tree| Subject::empty(tree))).collect()
    }
}
