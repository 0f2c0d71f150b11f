//! The rows of `toolchains/variables.toml`: target lists in other tools' variables.

use std::collections::BTreeSet;

use camino::Utf8Path;

use super::{Item, Target, join, parse_items, parse_list, processors};
use crate::{
    error::{Error, Result},
    sys::{glob, host::Host, text},
};

pub struct Variable {
    pub name: &'static str,
    pub is_file: bool,
    separator: &'static str,
    bare: bool,
}

type Row = Variable;

pub static VARIABLES: &[Variable] = table!("variables.variable");

impl Variable {
    const BLANK: Self = Self { name: "", is_file: false, separator: "", bare: false };

    /// Formats the list as this variable's tool expects it.
    pub fn spell(&self, targets: &[Target]) -> String {
        if self.bare { join(processors(targets), self.separator) } else { join(targets, self.separator) }
    }

    fn read(&self, host: &Host) -> Result<Vec<Item>> {
        match host.text(self.name)? {
            None => Ok(Vec::new()),
            Some(path) if self.is_file => {
                parse_items(&text::read(host.cwd.join(path))?.ok_or_else(|| {
                    Error::new(format!("there is no file {path}"))
                        .remedy(format!("correct or unset {}", self.name))
                })?)
            }
            Some(list) => parse_items(list),
        }
    }
}

pub const GENTOO_USE_FLAGS: &str = "AMDGPU_TARGETS";
/// A generated root has a file in this directory for each list that `env` or `run` has put into the variables.
pub const LISTS_IN_ROOT: &str = "share/rocwrap/lists";

/// Returns the path, relative to the root, of the file for this list.
pub fn list_in_root(targets: &[Target]) -> String {
    format!("{LISTS_IN_ROOT}/{}", &blake3::hash(join(targets, ",").as_bytes()).to_hex()[..16])
}

/// Returns every list that `env` or `run` has ever handed to a build through this root.
pub fn lists_in_root(root: &Utf8Path) -> Vec<Vec<Target>> {
    let files = glob::expand(&root.join(LISTS_IN_ROOT), "*");
    files.iter().filter_map(|file| parse_list(&text::read(file).ok()??).ok()).collect()
}

/// Whether any of the variables lists just these targets.
pub fn any_lists(targets: &[Target], host: &Host) -> bool {
    VARIABLES.iter().any(|variable| variable.read(host).is_ok_and(|items| is_list_of(&items, targets)))
}

fn is_list_of(items: &[Item], targets: &[Target]) -> bool {
    BTreeSet::from_iter(items.iter().flat_map(Item::targets)).iter().eq(BTreeSet::from_iter(targets))
}

/// Returns the first list that is not empty, with the name of its variable.
pub fn first_set(host: &Host) -> Result<Option<(Vec<Item>, &'static str)>> {
    for variable in VARIABLES {
        let items = variable.read(host).map_err(|error| error.within(variable.name))?;
        if !items.is_empty() {
            return Ok(Some((items, variable.name)));
        }
    }
    Ok(None)
}
