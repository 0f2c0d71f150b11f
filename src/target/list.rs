//! Target lists as people and build systems write them.

use std::fmt;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{GPUS, Gpu, Target};
use crate::error::{Error, Result};

struct Row {
    name: &'static str,
    members: &'static [&'static str],
}

impl Row {
    const BLANK: Self = Self { name: "", members: &[] };
}

#[allow(clippy::needless_update, reason = "the table is generated")]
static GROUPS: &[Row] = table!("gpus.group");

/// A longer list is refused. All of AMD's processors with every feature setting come to about 130 items.
const MAX_ITEMS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Item {
    Target(Target),
    Family(String),
    /// The GPUs of this machine.
    Native,
    /// `gfx000`, which asks for no GPU code at all.
    Nothing,
}

impl Item {
    fn parse(word: &str) -> Result<Self> {
        let lower = word.to_ascii_lowercase();
        Ok(match lower.as_str() {
            "native" => Self::Native,
            "gfx000" => Self::Nothing,
            _ if members(&lower).next().is_some() => Self::Family(lower),
            _ => Self::Target(checked_for_slips(word.parse()?)?),
        })
    }

    /// Returns the targets that the item names by itself. `native` gives none here, since it depends on the
    /// machine.
    pub fn targets(&self) -> Vec<Target> {
        match self {
            Self::Target(target) => vec![target.clone()],
            Self::Family(name) => members(name).map(|gpu| Target::bare(gpu.name)).collect(),
            Self::Native | Self::Nothing => Vec::new(),
        }
    }
}

/// Refuses the names that only look like a processor's. A processor that the table lacks is accepted, so in
/// `exclude` such a name would match nothing, and nobody would be told.
fn checked_for_slips(target: Target) -> Result<Target> {
    let name = &target.processor;
    let number = name.strip_prefix("gfx").and_then(|rest| rest.split('-').next()).unwrap_or_default();
    let remedy = if name.contains("xnack") || name.contains("sramecc") {
        "put a colon before each feature, as in gfx90a:xnack-"
    } else if !number.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        "write a name such as gfx1100, or a family such as rdna3 or gfx110X-all, with commas between names"
    } else {
        return Ok(target);
    };
    Err(Error::new(format!("`{target}` is not a GPU target or family")).remedy(remedy))
}

/// Returns the processors of a family, which is an architecture (`rdna3`) or one of TheRock's groups
/// (`gfx110x-all`, `gfx950-dcgpu`, `dgpu-all`).
fn members(family: &str) -> impl Iterator<Item = &'static Gpu> {
    let (stem, kind) = family.split_once('-').unwrap_or((family, "all"));
    let series = stem.strip_suffix('x');
    let listed = GROUPS.iter().find(|group| group.name == family).map_or(&[][..], |group| group.members);
    GPUS.iter().filter(move |gpu| {
        let in_series = series
            .is_some_and(|series| gpu.name.len() == stem.len() && gpu.name.starts_with(series))
            || gpu.name == stem && stem != family;
        let of_kind = match kind {
            "igpu" => gpu.integrated,
            "dgpu" | "dcgpu" => !gpu.integrated,
            other => other == "all",
        };
        listed.contains(&gpu.name) || !gpu.family.is_empty() && (gpu.family == family || in_series && of_kind)
    })
}

/// Splits on commas, semicolons and white space. Empty items, letter case, `#` comments, and the quotes
/// and brackets of a list pasted from a config file do not matter.
pub fn parse_items(text: &str) -> Result<Vec<Item>> {
    let is_separator = |c: char| c.is_whitespace() || ",;\"'[]\u{feff}".contains(c);
    let lines = text.split(['\n', '\r']).filter_map(|line| line.split('#').next());
    let words = lines.flat_map(|line| line.split(is_separator)).filter(|word| !word.is_empty());
    if words.clone().nth(MAX_ITEMS).is_some() {
        return Err(Error::new(format!("a target list holds at most {MAX_ITEMS} items")));
    }
    words.map(Item::parse).collect()
}

/// Parses a list in which `native` is not allowed. Families are expanded, and `gfx000` adds no target.
pub fn parse_list(text: &str) -> Result<Vec<Target>> {
    let items = parse_items(text)?;
    if items.contains(&Item::Native) {
        return Err(
            Error::new("`native` cannot be used in this list").remedy("name the targets, as in gfx1100")
        );
    }
    Ok(items.iter().flat_map(Item::targets).collect())
}

/// The processors of these targets, each once.
pub fn processors(targets: &[Target]) -> Vec<&str> {
    let names: IndexSet<_> = targets.iter().map(|target| target.processor.as_str()).collect();
    names.into_iter().collect()
}

/// Returns `items` with one occurrence of each of `others` removed.
pub fn without(items: &[Item], others: &[Item]) -> Vec<Item> {
    let mut rest = items.to_vec();
    for other in others {
        if let Some(index) = rest.iter().position(|item| item == other) {
            rest.remove(index);
        }
    }
    rest
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Target(target) => target.fmt(f),
            Self::Family(name) => f.pad(name),
            Self::Native => f.pad("native"),
            Self::Nothing => f.pad("gfx000"),
        }
    }
}

impl TryFrom<String> for Item {
    type Error = Error;

    fn try_from(word: String) -> Result<Self> {
        Self::parse(&word)
    }
}

impl From<Item> for String {
    fn from(item: Item) -> Self {
        item.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::join;

    fn list(text: &str) -> String {
        join(parse_list(text).unwrap(), " ")
    }

    #[test]
    fn splits_on_every_separator() {
        assert_eq!(list("\u{feff}GFX1030;gfx906,, gfx90a:xnack-\r\ngfx000;"), "gfx1030 gfx906 gfx90a:xnack-");
        assert_eq!(list(";"), "");
        assert_eq!(list("# Mine.\r[\"gfx900\", 'gfx906'] # not gfx908\n"), "gfx900 gfx906");
    }

    #[test]
    fn expands_families() {
        assert_eq!(list("RDNA3"), "gfx1100 gfx1101 gfx1102 gfx1103");
        assert_eq!(list("gfx110X-dgpu"), "gfx1100 gfx1101 gfx1102");
        assert_eq!(list("gfx94X-dcgpu cdna2"), "gfx942 gfx90a");
        assert_eq!(list("gfx950-dcgpu gfx950-all gfx906-dgpu gfx90c-igpu"), "gfx950 gfx950 gfx906 gfx90c");
        assert_eq!(list("gfx125X-all gfx1250-strict"), "gfx1250 gfx1250-strict");
        assert_eq!(list("dcgpu-all"), "gfx908 gfx90a gfx942 gfx950 gfx1250");
        assert!(
            list("igpu-all").starts_with("gfx90c gfx1033") && list("dgpu-all").ends_with("gfx1200 gfx1201")
        );
    }

    #[test]
    fn refuses_a_list_past_the_limit() {
        assert!(parse_items(&"gfx900,".repeat(MAX_ITEMS)).is_ok());
        assert!(parse_items(&"gfx900,".repeat(MAX_ITEMS + 1)).unwrap_err().cause.contains("at most"));
    }
}
