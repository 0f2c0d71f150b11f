//! Writes the CMake toolchain file. Its logic is in the fixed scripts of `cmake/`; this module adds
//! `pinned.cmake`, which holds the values that those scripts read.

use camino::{Utf8Path, Utf8PathBuf};

use super::{
    Setup, Tree,
    cmake_syntax::{assignments, cmake_string, switch},
    environment::Variables,
    follow_config, root,
    tree::short_digest,
};
use crate::{
    context::Context,
    error::{Error, Result},
    sys::host::Host,
    target::{Mode, Target, join},
    toolchain::{discover::Toolchain, pin::Pin},
    wrapper::persona::scan_deps,
};

type Settings = Vec<(String, String)>;

/// The ways in which the toolchain file of `generate cmake` differs from the one of `env` and `run`.
struct Variant {
    chain: Option<Utf8PathBuf>,
    settings: Settings,
    follows_environment: bool,
}

/// A link to the user's own toolchain file, from which a nested `rocwrap run` learns what to chain to.
const CHAINED: &str = "toolchain/chained.cmake";
const FILE: &str = "toolchain.cmake";
const VARIABLE: &str = "CMAKE_TOOLCHAIN_FILE";
const LANGUAGES: [&str; 3] = ["C", "CXX", "HIP"];

/// Adds the toolchain file of `generate cmake`. `chain` is the user's own toolchain file, to be read first.
pub fn add(tree: &mut Tree, chain: Option<&Utf8Path>, context: &Context, setup: &Setup) -> Result<()> {
    let chain = chain.map(|file| context.host.absolute(file)).transpose()?;
    check_root(tree.dir())?;
    let mut settings = setup.cmake.clone();
    settings.extend(compilers(tree.dir(), context.toolchain()?)?);
    add_files(tree, context, Variant { chain, settings, follows_environment: false }, setup)
}

/// What `env` and `run` do about the value that `CMAKE_TOOLCHAIN_FILE` already has.
pub enum Inherited {
    Nothing,
    /// The variable names the user's own file, which rocwrap's file includes first.
    Chain(Utf8PathBuf),
    /// The variable is left as it is. It names a file from `generate cmake`, or one that CMake has to search
    /// for.
    Kept,
}

impl Inherited {
    /// With `needs_own_file` the result is never `Kept`: the project gets its settings only from rocwrap's
    /// file.
    pub fn of(host: &Host, needs_own_file: bool) -> Result<Self> {
        let Some(file) = host.var(VARIABLE).map(|file| host.absolute(file)).transpose()? else {
            return Ok(Self::Nothing);
        };
        let is_from_earlier_run = file.parent().map(Utf8Path::as_os_str) == host.var("ROCM_PATH");
        Ok(match is_generated(&file) {
            true if is_from_earlier_run || needs_own_file => {
                file.with_file_name(CHAINED).read_link_utf8().map_or(Self::Nothing, Self::Chain)
            }
            false if file.is_file() || needs_own_file => Self::Chain(file),
            _ => Self::Kept,
        })
    }

    pub fn chain(&self) -> Option<&Utf8Path> {
        if let Self::Chain(file) = self { Some(file) } else { None }
    }
}

/// Adds the toolchain file of `env` and `run`, and returns the variable that names it. The file reaches every
/// CMake project that the build configures, so it sets no compiler and leaves that to `CC`, `CXX` and
/// `HIPCXX`.
pub fn add_for_environment(
    tree: &mut Tree,
    inherited: &Inherited,
    context: &Context,
    setup: &Setup,
) -> Result<Variables> {
    let chain = inherited.chain().map(Utf8Path::to_owned);
    add_files(
        tree,
        context,
        Variant { chain, settings: setup.cmake.clone(), follows_environment: true },
        setup,
    )?;
    const WITHOUT_TOOLCHAIN: &str = "toolchain/without-toolchain.cmake";
    tree.file(WITHOUT_TOOLCHAIN, include_str!("../../cmake/without-toolchain.cmake"));
    root::include_first(tree, root::HIP_PACKAGE, WITHOUT_TOOLCHAIN, "");
    // CMake copies the file's path into a script without escaping it, so these characters would break the
    // build.
    let is_usable =
        !matches!(inherited, Inherited::Kept) && !tree.dir().as_str().contains([';', '\\', '"', '$']);
    Ok(is_usable.then(|| (VARIABLE.into(), tree.dir().join(FILE).into())).into_iter().collect())
}

fn is_generated(file: &Utf8Path) -> bool {
    file.ends_with(FILE) && Pin::covering(file).is_some()
}

fn add_files(tree: &mut Tree, context: &Context, variant: Variant, setup: &Setup) -> Result<()> {
    let Variant { chain, mut settings, follows_environment } = variant;
    let (root, toolchain) = (tree.dir().to_owned(), context.toolchain()?);
    check_chain(chain.as_deref())?;
    settings.extend(hip_settings(&root, toolchain)?);
    // A root that follows the config is shared by builds with different settings, so its files must hold no
    // setting.
    let is_pinned = tree.pin().has_settings();
    if !is_pinned {
        follow_config::add_functions(tree);
    }
    let selection = context.targets()?.filter(|_| is_pinned);
    let targets = selection.as_ref().map_or(&[][..], |selection| &selection.targets);
    let policy = &context.config.policy;
    let replaces = is_pinned && policy.mode == Mode::Replace && !policy.targets.is_empty();

    let mut pinned = assignments([
        ("_rocwrap_root", root.as_str()),
        ("_rocwrap_pin", &digest(tree, targets)),
        ("_rocwrap_clang", &short_digest(&serde_json::json!([toolchain.clang, toolchain.gcc]).to_string())),
        ("_rocwrap_targets", &join(targets, ";")),
        ("_rocwrap_has_targets", switch(selection.is_some())),
        ("_rocwrap_follows_config", switch(!is_pinned)),
        ("_rocwrap_replaces_targets", switch(replaces)),
        ("_rocwrap_chain", chain.as_deref().map_or("", Utf8Path::as_str)),
        ("_rocwrap_follows_environment", switch(follows_environment)),
    ]);
    pinned += "\nfunction(_rocwrap_set_pinned_defaults)\n";
    for (name, value) in &settings {
        pinned += &format!("  _rocwrap_default({name} {})\n", cmake_string(value));
    }
    let variables = setup.variables.iter().map(|(name, value)| (name.as_str(), value.to_string_lossy()));
    // ROCM_PATH is set in the environment too, because ROCm's packages prefer that to the CMake variable.
    for (name, value) in variables.chain([("ROCM_PATH", root.as_str().into())]) {
        pinned += &format!("  set(ENV{{{name}}} {})\n", cmake_string(&value));
    }
    tree.file("toolchain/pinned.cmake", pinned + "endfunction()\n");
    if let Some(chain) = chain {
        tree.link(CHAINED, chain);
    }
    tree.file("toolchain/defaults.cmake", include_str!("../../cmake/defaults.cmake"));
    tree.file("toolchain/targets.cmake", include_str!("../../cmake/targets.cmake"));
    tree.file("toolchain/hipcc-rules.cmake", include_str!("../../cmake/hipcc-rules.cmake"));
    tree.file(FILE, include_str!("../../cmake/toolchain.cmake"));
    Ok(())
}

fn digest(tree: &Tree, targets: &[Target]) -> String {
    short_digest(&serde_json::json!([tree.pin_digest(), targets]).to_string())
}

fn check_root(root: &Utf8Path) -> Result<()> {
    if let Some(part) = ["hipcc", ";", "\\", "\""].into_iter().find(|part| root.as_str().contains(part)) {
        return Err(Error::new(format!(
            "CMake refuses a HIP compiler with `{part}` in its path, as in {root}"
        ))
        .remedy("name another directory with --out"));
    }
    Ok(())
}

fn check_chain(chain: Option<&Utf8Path>) -> Result<()> {
    match chain {
        Some(file) if !file.is_file() => {
            Err(Error::new(format!("the toolchain file to chain to, {file}, does not exist"))
                .remedy("correct the path in --chain or CMAKE_TOOLCHAIN_FILE"))
        }
        Some(file) if is_generated(file) => {
            Err(Error::new(format!("{file} is rocwrap's own, so it cannot be chained to"))
                .remedy("chain to a toolchain file of your own, or to none"))
        }
        _ => Ok(()),
    }
}

fn hip_settings(root: &Utf8Path, toolchain: &Toolchain) -> Result<Settings> {
    let mut settings = entries([
        ("CMAKE_HIP_PLATFORM", "amd"),
        ("HIP_PLATFORM", "amd"),
        ("ROCM_PATH", root.as_str()),
        // hip-config.cmake asks this compiler where clang's runtime libraries are. Its default is the C++
        // compiler, which may be g++.
        ("HIP_CXX_COMPILER", root.join("bin/clang++").as_str()),
    ]);
    if !toolchain.hip()?.at_least(6, 4) {
        // The CMake packages of HIP before 6.4 ask for CMake 3.3, which CMake 4 refuses.
        settings.extend(entries([("CMAKE_POLICY_VERSION_MINIMUM", "3.5")]));
    }
    Ok(settings)
}

/// Names the compilers and LLVM's tools. CMake would look for the tools beside the compiler, and that is now
/// rocwrap in the root's `bin`.
fn compilers(root: &Utf8Path, toolchain: &Toolchain) -> Result<Settings> {
    let clang = toolchain.clang()?;
    let mut tools = vec![
        ("CMAKE_C_COMPILER".to_owned(), Some(root.join("bin/clang"))),
        ("CMAKE_CXX_COMPILER".to_owned(), Some(root.join("bin/clang++"))),
        ("CMAKE_HIP_COMPILER".to_owned(), Some(root.join("bin/clang++"))),
        ("CMAKE_HIP_COMPILER_ROCM_ROOT".to_owned(), Some(root.to_owned())),
        ("CMAKE_LINKER".to_owned(), toolchain.lld.as_ref().map(|lld| lld.path.clone())),
        (
            "CMAKE_CXX_COMPILER_CLANG_SCAN_DEPS".to_owned(),
            clang.tool(scan_deps::NAME).map(|_| root.join("bin").join(scan_deps::NAME)),
        ),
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
