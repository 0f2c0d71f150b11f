//! Answers two of CMake's probes, so that `-DCMAKE_HIP_COMPILER=rocwrap` works without a toolchain file.
//!
//! CMake first compiles `CMakeHIPCompilerId.hip` to identify the compiler. It then runs `-v -print-targets`
//! to learn ROCm's root, from which it takes the `hip-lang` package and the default targets. rocwrap answers
//! with a root that it writes into the build tree.

use std::{
    ffi::OsString,
    fs,
    os::unix::fs::{MetadataExt, symlink},
    path::{Path, PathBuf},
};

use camino::Utf8PathBuf;

use super::{Tree, follow_config, root};
use crate::{
    context::Context,
    error::Result,
    sys::{ancestors, host::Host, stderr},
    target::{Target, join},
    toolchain::pin::Pin,
};

/// Prints rocwrap's answer if `words` are one of the two probes. The caller still has to run clang.
pub fn answer(words: &[OsString], context: &Context) -> Result<()> {
    let host = &context.host;
    if words.last().is_some_and(|source| source == "CMakeHIPCompilerId.hip") {
        // The second probe runs in the user's directory, so this one has to record where the build tree is.
        if !context.pin.as_ref().is_some_and(Pin::has_settings) {
            _ = symlink(&host.cwd, build_tree_link(host));
        }
        // A project may lead CMake to another `rocm_agent_enumerator` than the root's. If that lists no GPU,
        // CMake takes the word after `-target-cpu` in this probe's output, and it can read only letters and
        // digits there.
        let default = Some(default_architectures(context))
            .filter(|list| list.chars().all(|c| c.is_ascii_alphanumeric()));
        stderr::say(format!(
            "for CMake, -target-cpu {} is the default",
            default.as_deref().unwrap_or("native")
        ));
    } else if words == ["-v", "-print-targets"] {
        let root = match build_tree(host).filter(|dir| !dir.as_str().contains(',')) {
            Some(dir) => Some(write(dir.join("rocwrap-root"), context)?),
            None => context.pin.as_ref().and_then(|pin| pin.root()).map(Into::into),
        };
        if let Some(root) = root {
            // CMake reads the first line of this form, so this one wins over the one that clang prints next.
            let version = context.toolchain()?.hip()?.version_text();
            stderr::write(format!("Found HIP installation: {root}, version {version}\n"));
        }
    }
    Ok(())
}

/// Returns the path of the link by which the first probe tells the second where the build tree is. It is
/// named after the CMake process, which is the parent of both.
fn build_tree_link(host: &Host) -> PathBuf {
    let parent = ancestors::parent();
    // The start time is in the name because containers that share /tmp can have the same process IDs.
    let name = format!("rocwrap-cmake-{}-{}", parent.0, parent.start_time().unwrap_or_default());
    Path::new(host.var("TMPDIR").unwrap_or("/tmp".as_ref())).join(name)
}

/// Returns the `CMakeFiles` directory that the first probe recorded, and removes the record. A link that
/// another user owns is ignored.
fn build_tree(host: &Host) -> Option<Utf8PathBuf> {
    let link = build_tree_link(host);
    let is_ours =
        link.symlink_metadata().is_ok_and(|metadata| metadata.uid() == nix::unistd::geteuid().as_raw());
    let probe_dir = link.read_link().ok().filter(|_| is_ours)?;
    _ = fs::remove_file(link);
    host.absolute(probe_dir.ancestors().find(|dir| dir.ends_with("CMakeFiles"))?).ok()
}

fn write(dir: Utf8PathBuf, context: &Context) -> Result<Utf8PathBuf> {
    let mut tree = Tree::following_config(dir.clone(), context)?;
    root::add(&mut tree, "", context.toolchain()?)?;
    let architectures = default_architectures(context);
    follow_config::in_hip_language(&mut tree, &architectures.replace('\n', ";"));
    tree.file("bin/target.lst", architectures + "\n");
    tree.write()?;
    Ok(dir)
}

/// Returns CMake's default targets, one on each line. CMake would cut off a target's features, and would
/// guess a GPU if the list were empty. In those cases the answer is `native`, which leaves the choice to each
/// compile; an error in the targets is then reported by the compile.
fn default_architectures(context: &Context) -> String {
    let targets = context.targets().ok().flatten().map(|selection| selection.targets).unwrap_or_default();
    if targets.is_empty() || targets.iter().any(Target::has_features) {
        "native".into()
    } else {
        join(targets, "\n")
    }
}
