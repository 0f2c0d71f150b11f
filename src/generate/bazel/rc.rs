//! Writes `rocwrap.bazelrc`. No single flag adds a repository to every version of Bazel, so the file defines
//! one config for each flag, and makes `--config=rocwrap` an alias of the one that suits the workspace.

use std::{
    fs,
    process::{Command, Stdio},
};

use camino::Utf8Path;

use super::{Options, quote::quoted};
use crate::{
    config::CacheSettings,
    context::Context,
    error::{Error, Result},
    generate::{Setup, Tree, fill},
    sys::{host::Host, text},
};

const OLDEST_BAZEL: u32 = 6;
const FIRST_TO_INJECT: u32 = 8;
const CACHE_RC: &str = "cache.bazelrc";

pub fn add(
    tree: &mut Tree,
    options: &Options,
    context: &Context,
    source: Option<&Utf8Path>,
    setup: &Setup,
) -> Result<()> {
    let dir = tree.dir().to_owned();
    if dir.as_str().contains("%workspace%") {
        return Err(
            Error::new(format!("Bazel would expand %workspace% in {dir}")).remedy("choose another directory")
        );
    }
    let (way, dir) = (way(options, source, &context.host)?, quoted(dir.as_str())?);
    let mut flags = setup.bazel_flags.iter().map(|flag| setting(flag)).collect::<Result<String>>()?;
    flags += &add_cache(tree, &context.config.cache)?;
    let template = include_str!("../../../bazel/rocwrap.bazelrc");
    tree.file("rocwrap.bazelrc", fill(template, &[("WAY", way), ("DIR", &dir), ("FLAGS", &flags)]));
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

fn way(options: &Options, source: Option<&Utf8Path>, host: &Host) -> Result<&'static str> {
    let start = host.absolute(source.unwrap_or(".".as_ref()))?;
    let has_workspace_file =
        |dir: &Utf8Path| ["WORKSPACE", "WORKSPACE.bazel"].iter().any(|name| dir.join(name).is_file());
    let workspace =
        start.ancestors().find(|dir| has_workspace_file(dir) || dir.join("MODULE.bazel").is_file());
    let workspace = workspace.unwrap_or(&start);
    let module = text::read(workspace.join("MODULE.bazel"))?;
    let major = match &options.bazel_version {
        Some(version) => Some(major_of(version).ok_or_else(|| {
            Error::new(format!("--bazel-version is {version:?}")).remedy("give a number, as in 7 or 7.4.1")
        })?),
        None => installed_major(workspace, host)
            .or(text::read(workspace.join(".bazelversion"))?.as_deref().and_then(major_of)),
    };
    match major {
        Some(major) if major < OLDEST_BAZEL => {
            Err(Error::new(format!("the toolchain needs Bazel {OLDEST_BAZEL} or later, not {major}"))
                .remedy("if the build uses another Bazel, name it with --bazel-version"))
        }
        _ if module.as_deref().is_some_and(depends_on_rocwrap) => Ok("module"),
        Some(major) if major >= FIRST_TO_INJECT => Ok("inject"),
        None if module.is_some() && !has_workspace_file(workspace) => Ok("inject"),
        _ => Ok("override"),
    }
}

/// Runs `bazel --version` in the workspace, because a launcher such as Bazelisk chooses the version from
/// there.
fn installed_major(workspace: &Utf8Path, host: &Host) -> Option<u32> {
    let bazel = host.on_path("bazel").chain(host.on_path("bazelisk")).next()?;
    let output =
        Command::new(bazel).arg("--version").current_dir(workspace).stdin(Stdio::null()).output().ok()?;
    String::from_utf8_lossy(&output.stdout).lines().find_map(|line| major_of(line.strip_prefix("bazel ")?))
}

/// Reads the major number of a version such as `7.4.1`, `8.x` or `fork/7.0.0rc1`.
fn major_of(version: &str) -> Option<u32> {
    text::numbers(version.lines().next()?.rsplit('/').next()?).first().copied()
}

fn depends_on_rocwrap(module: &str) -> bool {
    let code = module.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split_whitespace());
    let code = code.collect::<String>().replace('\'', "\"");
    let mut calls = code.split("bazel_dep(").skip(1).filter_map(|rest| rest.split(')').next());
    calls.any(|arguments| arguments.split(',').any(|argument| argument == "name=\"rocwrap\""))
}
