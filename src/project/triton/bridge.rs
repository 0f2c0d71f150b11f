//! A bridge is a set of edits that lets one Triton release build against one LLVM release.
//! The bridges are data, in `toolchains/triton-bridges`.

mod pattern;
pub mod shadow;
pub mod sources;

use std::{collections::BTreeMap, sync::LazyLock};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use similar::TextDiff;

use self::{
    pattern::Pattern,
    sources::{Source, Sources},
};
use crate::{error::Result, finding::BridgeRule, project::release::Release, sys::text};

/// If a checkout has this file with a bridge's name in it, the bridge's edits are taken to be applied
/// already.
pub const MARKER: &str = "cmake/rocwrap-bridge.txt";

static BRIDGES: LazyLock<Vec<Bridge>> = LazyLock::new(|| {
    let pairs = [
        include_str!("../../../toolchains/triton-bridges/3.4-llvm-21.toml"),
        include_str!("../../../toolchains/triton-bridges/3.5-llvm-21.toml"),
        include_str!("../../../toolchains/triton-bridges/3.6-llvm-22.toml"),
        include_str!("../../../toolchains/triton-bridges/3.7-llvm-22.toml"),
        include_str!("../../../toolchains/triton-bridges/3.8-llvm-23.toml"),
        include_str!("../../../toolchains/triton-bridges/23cffbad3-llvm-23.toml"),
    ];
    let shared = include_str!("../../../toolchains/triton-bridges/every-pair.toml");
    pairs.map(|pair| toml::from_str(&format!("{pair}\n{shared}")).expect("a test reads every bridge")).into()
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bridge {
    /// The Triton release that the bridge was tested with.
    pub triton: String,
    /// The LLVM commit that this Triton release asks for.
    #[serde(rename = "pin")]
    pub llvm_commit: String,
    /// The LLVM release that the bridge was tested with.
    pub llvm: String,
    #[serde(rename = "rule")]
    rules: Vec<Rule>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    name: String,
    /// What changed in LLVM.
    change: String,
    /// C++ that goes at the top of each file that the rule edits.
    #[serde(default)]
    preamble: String,
    #[serde(rename = "edit")]
    edits: Vec<Edit>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    find: Pattern,
    /// The text for each match. Without it the matches are only counted, so that a use which no other edit
    /// covers is noticed.
    replace: Option<String>,
    /// How many matches each file holds.
    places: BTreeMap<Utf8PathBuf, usize>,
    /// Set if the old form still compiles, but does the wrong thing. A match in a file that `places` does not
    /// list then makes the bridge fail.
    #[serde(default)]
    silent: bool,
}

impl Bridge {
    pub fn all() -> &'static [Self] {
        &BRIDGES
    }

    pub fn name(&self) -> String {
        format!("triton-{}-llvm-{}", self.triton, self.llvm_major())
    }

    pub fn llvm_major(&self) -> u32 {
        text::numbers(&self.llvm)[0]
    }

    pub fn is_for_series_of(&self, release: Release) -> bool {
        Release::parse(&self.triton).is_some_and(|own| own.series() == release.series())
    }

    pub fn is_applied_in(&self, checkout: &Utf8Path) -> Result<bool> {
        Ok(text::read(checkout.join(MARKER))?.is_some_and(|name| name.trim() == self.name()))
    }

    pub fn rules(&self) -> Vec<BridgeRule> {
        let summary = |rule: &Rule| BridgeRule {
            name: rule.name.clone(),
            change: rule.change.clone(),
            places: rule.edited_places(),
        };
        self.rules.iter().map(summary).collect()
    }

    /// Returns a token of each old form that still compiles but does the wrong thing. A source that has none of
    /// them cannot hold such a form.
    pub fn silent_tokens(&self) -> impl Iterator<Item = &str> {
        let edits = self.rules.iter().flat_map(|rule| &rule.edits);
        edits.filter(|edit| edit.silent).map(|edit| edit.find.longest_token())
    }

    /// Makes the edits in memory. The error names the first rule and file that do not fit.
    pub fn apply(&self, sources: &mut Sources) -> Result<(), String> {
        self.rules
            .iter()
            .try_for_each(|rule| rule.apply(sources).map_err(|why| format!("the rule {} {why}", rule.name)))
    }

    /// Returns the edits as input for `patch -p1`. The patch also creates [`MARKER`], so that rocwrap does
    /// not edit a patched checkout again.
    pub fn patch(&self, sources: &Sources) -> String {
        let mut patch = format!("Build Triton {} against LLVM {}.\n\n", self.triton, self.llvm_major());
        patch.extend(self.rules.iter().map(|rule| format!("{}: {}\n", rule.name, rule.change)));
        patch.push('\n');
        let mut add = |old_name: &str, path: &str, before: &str, after: &str| {
            let diff = TextDiff::from_lines(before, after);
            patch += &diff.unified_diff().header(old_name, &format!("b/{path}")).to_string();
        };
        add("/dev/null", MARKER, "", &format!("{}\n", self.name()));
        for (path, source) in sources.0.iter().filter(|(_, source)| source.edited.is_some()) {
            add(&format!("a/{path}"), path.as_str(), &source.original, source.text());
        }
        patch
    }
}

impl Rule {
    fn edited_places(&self) -> BTreeMap<Utf8PathBuf, usize> {
        let mut places = BTreeMap::new();
        for (path, count) in
            self.edits.iter().filter(|edit| edit.replace.is_some()).flat_map(|edit| &edit.places)
        {
            *places.entry(path.clone()).or_default() += count;
        }
        places
    }

    fn apply(&self, Sources(sources): &mut Sources) -> Result<(), String> {
        for edit in &self.edits {
            if let Some(missing) = edit.places.keys().find(|path| !sources.contains_key(*path)) {
                return Err(format!("needs {missing}, which is not there"));
            }
            for (path, source) in sources.iter_mut() {
                match edit.places.get(path) {
                    Some(&expected) => edit.apply(path, source, expected)?,
                    None if edit.silent => edit.apply(path, source, 0)?,
                    None => {}
                }
            }
        }
        let edited = self.edited_places();
        let edited = sources.iter_mut().filter(|(path, _)| edited.contains_key(*path));
        for source in edited.filter_map(|(_, source)| source.edited.as_mut()) {
            let after_byte_order_mark = source.len() - source.trim_start_matches('\u{feff}').len();
            source.insert_str(after_byte_order_mark, &self.preamble);
        }
        Ok(())
    }
}

impl Edit {
    fn apply(&self, path: &Utf8Path, source: &mut Source, expected: usize) -> Result<(), String> {
        let before = source.text();
        let matches = self.find.find(before);
        if matches.len() != expected {
            return Err(format!(
                "expects {} in {path} and finds {}",
                text::count(expected, "place"),
                matches.len()
            ));
        }
        let Some(template) = self.replace.as_ref().filter(|_| expected > 0) else { return Ok(()) };
        let (mut edited, mut copied) = (String::new(), 0);
        for found in &matches {
            let unchanged = before.get(copied..found.bytes.start);
            edited += unchanged.ok_or_else(|| format!("finds one place within another in {path}"))?;
            edited += &found.fill(template);
            copied = found.bytes.end;
        }
        source.edited = Some(edited + &before[copied..]);
        Ok(())
    }
}
