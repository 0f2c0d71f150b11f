//! Formats an inventory as text and as JSON.

use std::collections::BTreeMap;

use bytesize::ByteSize;
use serde_json::{Value, json};

use super::{
    check::{Mismatch, Subset},
    inventory::{Found, Inventory},
};
use crate::{
    objfile::model::{Bundle, Total, totals},
    sys::{columns, text::count},
    target::{Target, join},
};

/// The version of the JSON output. It has to be raised when a field goes away or changes its meaning.
const SCHEMA: u32 = 1;

/// Formats the inventory as tables. With `each_bundle`, every bundle and file is listed in place of their sums.
pub fn text(inventory: &Inventory, each_bundle: bool) -> String {
    let mut out = String::new();
    let mut sets = BTreeMap::<_, Vec<&Found>>::new();
    for file in &inventory.files {
        match &file.tree {
            Some(tree) if !each_bundle && file.is_per_target() => sets.entry(tree).or_default().push(file),
            _ => out += &describe(file, each_bundle),
        }
    }
    for (tree, files) in sets {
        out += &format!("{}: {}\n", tree.display(), count(files.len(), "per-target file"));
        out += &table(files.iter().flat_map(|file| &file.contents.bundles), &[]);
    }
    for tree in &inventory.empty_trees {
        out += &format!("{}: no GPU code\n", tree.display());
    }
    out
}

pub fn subsets(subsets: &[Subset]) -> String {
    let line = |Subset { path, bundle, targets, lacks }: &Subset| {
        format!("subset: {path}, {bundle}: has {}, lacks {}\n", join(targets, ", "), join(lacks, ", "))
    };
    subsets.iter().map(line).collect()
}

fn describe(Found { path, contents, .. }: &Found, each_bundle: bool) -> String {
    let mut out = format!("{}: {}", path.display(), contents.kind);
    match contents.bundles.len() {
        0 if contents.external.is_empty() => out += ", no GPU code",
        0 | 1 => {}
        bundles => out += &format!(", {bundles} bundles"),
    }
    if !contents.external.is_empty() {
        out += &format!(", external code in {}", contents.external.join(", "));
    }
    out += "\n";
    if each_bundle {
        for bundle in &contents.bundles {
            let section = bundle.section.as_ref().map(|name| format!(", section {name}")).unwrap_or_default();
            out += &format!(" {}{section}:\n{}", bundle.place(), table([bundle], &contents.without_kernels));
        }
    } else if !contents.bundles.is_empty() {
        out += &table(&contents.bundles, &contents.without_kernels);
    }
    out
}

fn table<'a>(bundles: impl IntoIterator<Item = &'a Bundle>, without_kernels: &[Target]) -> String {
    let heading = ["target", "code", "bundles", "kernels", "size", "compression"].map(String::from).to_vec();
    let rows = totals(bundles).into_iter().map(|(target, total)| {
        let versions = total.versions.iter().map(|version| format!(" v{version}"));
        let kernels = match total.kernels {
            _ if without_kernels.contains(target) => "none, but the host launches some".to_owned(),
            Some(kernels) => kernels.to_string(),
            None => "?".to_owned(),
        };
        vec![
            target.to_string(),
            join(&total.forms, ", ") + &join(versions, ","),
            total.bundles.to_string(),
            kernels,
            ByteSize(total.size).to_string(),
            compression(&total),
        ]
    });
    columns::align(&[heading].into_iter().chain(rows).collect::<Vec<_>>())
}

fn compression(total: &Total) -> String {
    let methods = join(&total.compression, ", ");
    match total.compressed {
        0 => "none".to_owned(),
        all if all == total.bundles => methods,
        some => format!("{methods} ({some} of {})", total.bundles),
    }
}

pub fn json(inventory: &Inventory, mismatches: &[Mismatch], subsets: &[Subset]) -> Value {
    let files = inventory.files.iter().map(|Found { path, contents, .. }| {
        json!({
            "path": path.to_string_lossy(),
            "kind": contents.kind,
            "targets": contents.targets(),
            "totals": totals(&contents.bundles),
            "without_kernels": contents.without_kernels,
            "external": contents.external,
            "bundles": contents.bundles,
        })
    });
    let errors = inventory
        .errors
        .iter()
        .map(|(path, error)| json!({ "path": path.to_string_lossy(), "message": error.cause }));
    let all = totals(inventory.files.iter().flat_map(|file| &file.contents.bundles));
    json!({
        "schema": SCHEMA,
        "targets": all.into_keys().collect::<Vec<_>>(),
        "files": files.collect::<Vec<_>>(),
        "mismatches": mismatches,
        "subsets": subsets,
        "errors": errors.collect::<Vec<_>>(),
    })
}
