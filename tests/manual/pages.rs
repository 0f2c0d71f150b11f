//! The pages' links and config examples.

use std::{fs, path::PathBuf};

use rocwrap::config::KEYS;
use walkdir::WalkDir;

use crate::{PROJECT, support::Sandbox};

pub fn pages() -> Vec<(PathBuf, String)> {
    let docs = WalkDir::new(format!("{PROJECT}/docs"))
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain([format!("{PROJECT}/README.md").into()])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// Each fenced block's language and text.
pub fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

#[test]
fn config_examples_load_and_every_key_is_described() {
    let pages = pages();
    for (_, block) in
        pages.iter().flat_map(|(_, page)| blocks(page)).filter(|(language, _)| *language == "toml")
    {
        let sandbox = Sandbox::new();
        sandbox.config(block);
        sandbox.alias("hipconfig");
        sandbox.ok("hipconfig --platform");
    }
    for key in KEYS {
        let short = key.name.trim_start_matches("cache.");
        assert!(pages.iter().any(|(_, page)| page.contains(&format!("{short}`"))), "{}", key.name);
    }
}

#[test]
fn links_lead_somewhere() {
    for (path, page) in pages() {
        let targets = page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|target| !target.contains("://"));
        for target in targets {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(file.exists(), "{}: {target}", path.display());
            let slug = |title: &str| {
                title
                    .trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let has_heading = || {
                fs::read_to_string(&file)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == heading)
            };
            assert!(heading.is_empty() || has_heading(), "{}: {target}", path.display());
        }
    }
}
