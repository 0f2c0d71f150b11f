//! Writes `rocwrap.bazelrc`. No single flag adds a repository to every version of Bazel, so the file defines
//! one config for each flag, and makes `--config=rocwrap` an alias of the one that suits the workspace.

use std::fs;

use super::{quote::quoted, workspace::Way};
use crate::{
    config::CacheSettings,
    error::{Error, Result},
    generate::{Setup, Tree, fill},
};

const CACHE_RC: &str = "cache.bazelrc";

pub fn add(tree: &mut Tree, way: Way, cache: &CacheSettings, setup: &Setup) -> Result<()> {
    let dir = tree.dir().to_owned();
    if dir.as_str().contains("%workspace%") {
        return Err(
            Error::new(format!("Bazel would expand %workspace% in {dir}")).remedy("choose another directory")
        );
    }
    let dir = quoted(dir.as_str())?;
    let mut flags = setup.bazel_flags.iter().map(|flag| setting(flag)).collect::<Result<String>>()?;
    flags += &add_cache(tree, cache)?;
    let template = include_str!("../../../bazel/rocwrap.bazelrc");
    tree.file("rocwrap.bazelrc", fill(template, &[("WAY", way.name()), ("DIR", &dir), ("FLAGS", &flags)]));
    Ok(())
}

fn setting(flag: &str) -> Result<String> {
    Ok(format!("build:rocwrap-settings {}\n", quoted(flag)?))
}

/// Creates the cache's directory, and returns the rc lines that let Bazel's sandbox write to it.
///
/// Bazel fails if a writable path does not exist, and the user may delete the cache. So the flag goes into a
/// second rc file, imported by a path that passes through the cache's directory (`CACHE/../../FILE`). Once
/// that directory is gone, `try-import` finds no file and the flag is dropped.
fn add_cache(tree: &mut Tree, cache: &CacheSettings) -> Result<String> {
    let writable = cache.dir.as_ref().filter(|dir| !cache.read_only && fs::create_dir_all(dir).is_ok());
    let Some(dir) = writable.and_then(|dir| dir.canonicalize_utf8().ok()) else { return Ok(String::new()) };
    tree.file(CACHE_RC, setting(&format!("--sandbox_writable_path={dir}"))?);
    let up = "/..".repeat(dir.components().count() - 1);
    let file = quoted(&format!("{dir}{up}{}", tree.dir().join(CACHE_RC)))?;
    Ok(format!("# This path leads to the file only while the cache's directory exists.\ntry-import {file}\n"))
}
