//! `rocwrap generate cmake`. The logic is in `cmake/`; this writes the facts that it works from.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Setup, Tree, cmake_string, tree::short_digest};
use crate::{
    context::Context,
    discover::Toolchain,
    error::{Error, Result},
    pin::Pin,
    target::{Mode, Target, join},
};

#[derive(Default, clap::Args)]
pub struct Options {
    /// Your own toolchain file, to be read first; what it sets wins, except for the GPU targets
    #[arg(long, value_name = "FILE")]
    chain: Option<Utf8PathBuf>,
}

type Settings = Vec<(String, String)>;

/// What differs between the file of `generate` and that of `env` and `run`.
struct Variant {
    chain: Option<Utf8PathBuf>,
    settings: Settings,
    follows_environment: bool,
}

/// Records the chain for a nested `rocwrap run`.
const CHAINED: &str = "toolchain/chained.cmake";
const FILE: &str = "toolchain.cmake";
const LANGUAGES: [&str; 3] = ["C", "CXX", "HIP"];

pub fn add(tree: &mut Tree, options: &Options, context: &Context, setup: &Setup) -> Result<()> {
    let chain = options.chain.as_ref().map(|file| context.host.absolute(file)).transpose()?;
    let mut settings = setup.cmake.clone();
    settings.extend(host_tools(tree.dir(), context.toolchain()?)?);
    add_files(tree, context, Variant { chain, settings, follows_environment: false }, setup)
}

/// The toolchain file for `env` and `run`. It leaves C and C++ to `CC` and `CXX`, since it reaches
/// every CMake project of the build, and it chains to a file that the environment already names.
pub fn add_for_environment(tree: &mut Tree, context: &Context, setup: &Setup) -> Result<Utf8PathBuf> {
    let host = &context.host;
    let named = host.var("CMAKE_TOOLCHAIN_FILE").map(|file| host.absolute(file)).transpose()?;
    let chain = named.and_then(|file| match is_generated(&file) {
        true => file.with_file_name(CHAINED).read_link_utf8().ok(),
        false => Some(file),
    });
    add_files(
        tree,
        context,
        Variant { chain, settings: setup.cmake.clone(), follows_environment: true },
        setup,
    )?;
    Ok(tree.dir().join(FILE))
}

fn is_generated(file: &Utf8Path) -> bool {
    file.ends_with(FILE) && Pin::covering(file).is_some()
}

fn add_files(tree: &mut Tree, context: &Context, variant: Variant, setup: &Setup) -> Result<()> {
    let Variant { chain, mut settings, follows_environment } = variant;
    let (root, toolchain) = (tree.dir().to_owned(), context.toolchain()?);
    check_paths(&root, chain.as_deref())?;
    settings.extend(hip_settings(&root, toolchain)?);
    let targets = context.targets()?.map(|selection| selection.targets).unwrap_or_default();
    let policy = &context.config.policy;
    let replaces = policy.mode == Mode::Replace && !policy.targets.is_empty();

    let mut pinned = assignments([
        ("_rocwrap_root", root.as_str()),
        ("_rocwrap_pin", &digest(tree, context, &targets)),
        ("_rocwrap_clang", &short_digest(&serde_json::json!([toolchain.clang, toolchain.gcc]).to_string())),
        ("_rocwrap_targets", &join(&targets, ";")),
        ("_rocwrap_replaces_targets", switch(replaces)),
        ("_rocwrap_chain", chain.as_deref().map_or("", Utf8Path::as_str)),
        ("_rocwrap_follows_environment", switch(follows_environment)),
    ]);
    pinned += "\nfunction(_rocwrap_set_pinned_defaults)\n";
    for (name, value) in &settings {
        pinned += &format!("  _rocwrap_default({name} {})\n", cmake_string(value));
    }
    let variables = setup.variables.iter().map(|(name, value)| (name.as_str(), value.to_string_lossy()));
    // ROCm's packages prefer the environment's ROCM_PATH to CMake's.
    for (name, value) in variables.chain([("ROCM_PATH", root.as_str().into())]) {
        pinned += &format!("  set(ENV{{{name}}} {})\n", cmake_string(&value));
    }
    tree.file("toolchain/pinned.cmake", pinned + "endfunction()\n");
    if let Some(chain) = chain {
        tree.link(CHAINED, chain);
    }
    tree.file("toolchain/defaults.cmake", include_str!("../../cmake/defaults.cmake"));
    tree.file("toolchain/targets.cmake", include_str!("../../cmake/targets.cmake"));
    tree.file(FILE, include_str!("../../cmake/toolchain.cmake"));
    Ok(())
}

/// A root that follows the config has no settings in its pin, and no pin has targets that were detected.
fn digest(tree: &Tree, context: &Context, targets: &[Target]) -> String {
    short_digest(&serde_json::json!([tree.pin_digest(), context.config.to_pin(), targets]).to_string())
}

fn check_paths(root: &Utf8Path, chain: Option<&Utf8Path>) -> Result<()> {
    if let Some(part) = ["hipcc", ";", "\\", "\""].into_iter().find(|part| root.as_str().contains(part)) {
        return Err(Error::new(format!(
            "CMake refuses a HIP compiler with `{part}` in its path, as in {root}"
        ))
        .remedy("name another directory with --out"));
    }
    match chain {
        Some(file) if !file.is_file() => {
            Err(Error::new(format!("the toolchain file to chain to, {file}, does not exist")))
        }
        Some(file) if is_generated(file) => {
            Err(Error::new(format!("{file} is rocwrap's own, so it cannot be chained to")))
        }
        _ => Ok(()),
    }
}

fn hip_settings(root: &Utf8Path, toolchain: &Toolchain) -> Result<Settings> {
    let mut settings = entries([
        ("CMAKE_HIP_COMPILER", root.join("bin/clang++").as_str()),
        ("CMAKE_HIP_COMPILER_ROCM_ROOT", root.as_str()),
        ("CMAKE_HIP_PLATFORM", "amd"),
        ("HIP_PLATFORM", "amd"),
        ("ROCM_PATH", root.as_str()),
        // hip-config.cmake asks this compiler for clang's own libraries, and would take g++.
        ("HIP_CXX_COMPILER", root.join("bin/clang++").as_str()),
    ]);
    if !toolchain.hip()?.at_least(6, 4) {
        // These releases' packages ask for CMake 3.3, which CMake 4 refuses.
        settings.extend(entries([("CMAKE_POLICY_VERSION_MINIMUM", "3.5")]));
    }
    Ok(settings)
}

/// CMake looks for LLVM's tools beside the compiler, which is now rocwrap.
fn host_tools(root: &Utf8Path, toolchain: &Toolchain) -> Result<Settings> {
    let clang = toolchain.clang()?;
    let mut tools = vec![
        ("CMAKE_C_COMPILER".to_owned(), Some(root.join("bin/clang"))),
        ("CMAKE_CXX_COMPILER".to_owned(), Some(root.join("bin/clang++"))),
        ("CMAKE_LINKER".to_owned(), toolchain.lld.as_ref().map(|lld| lld.path.clone())),
        ("CMAKE_CXX_COMPILER_CLANG_SCAN_DEPS".to_owned(), clang.tool("clang-scan-deps")),
    ];
    for (suffix, tool) in [("AR", "llvm-ar"), ("RANLIB", "llvm-ranlib")] {
        tools.push((format!("CMAKE_{suffix}"), clang.tool(tool)));
        tools.extend(
            LANGUAGES.map(|language| (format!("CMAKE_{language}_COMPILER_{suffix}"), clang.tool(tool))),
        );
    }
    Ok(tools.into_iter().filter_map(|(name, path)| Some((name, path?.into_string()))).collect())
}

pub fn entries<const N: usize>(pairs: [(&str, &str); N]) -> Settings {
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

/// A script that sets these variables.
pub fn assignments<const N: usize>(pairs: [(&str, &str); N]) -> String {
    pairs.map(|(name, value)| format!("set({name} {})\n", cmake_string(value))).concat()
}

pub fn switch(on: bool) -> &'static str {
    if on { "ON" } else { "OFF" }
}

/// The value in a script's line `set(NAME value)`.
pub fn value_in<'a>(script: &'a str, name: &str) -> Option<&'a str> {
    script.lines().find_map(|line| {
        let rest = line.trim().strip_prefix("set(")?.strip_prefix(name)?.strip_prefix(' ')?;
        Some(rest.split(')').next()?.trim().trim_matches('"'))
    })
}
