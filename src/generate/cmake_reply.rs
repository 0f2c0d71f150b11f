//! Lets `-DCMAKE_HIP_COMPILER=rocwrap` work alone. CMake asks the compiler for ROCm's root, and takes
//! the `hip-lang` package and the default targets from there; rocwrap answers with a root of its own.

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

/// Prints rocwrap's reply if `words` are one of the two probes whose stderr CMake reads to set up its HIP language.
/// They are told by their arguments alone, so that ordinary calls read no file. The caller still has to run clang,
/// whose output CMake reads too.
pub fn give(words: &[OsString], context: &Context) -> Result<()> {
    match words {
        [.., source] if source == "CMakeHIPCompilerId.hip" => default_target(context),
        _ if words == ["-v", "-print-targets"] => rocm_root(context)?,
        _ => {}
    }
    Ok(())
}

fn default_target(context: &Context) {
    let host = &context.host;
    // CMake runs its later query for the root in the user's directory, so only this probe can record where the
    // build tree is.
    if !context.pin.as_ref().is_some_and(Pin::has_settings) {
        _ = symlink(&host.cwd, link_to_build_tree(host));
    }
    // A project may make CMake run another enumerator than rocwrap's. If that lists nothing, CMake takes its
    // default from the word after `-target-cpu` in this output, which can be only one plain name.
    let default =
        Some(default_architectures(context)).filter(|list| list.chars().all(|c| c.is_ascii_alphanumeric()));
    stderr::say(format!("for CMake, -target-cpu {} is the default", default.as_deref().unwrap_or("native")));
}

fn rocm_root(context: &Context) -> Result<()> {
    let root = match build_tree(&context.host).filter(|dir| !dir.as_str().contains(',')) {
        Some(dir) => Some(write(dir.join("rocwrap-root"), context)?),
        None => context.pin.as_ref().and_then(|pin| pin.root()).map(Into::into),
    };
    if let Some(root) = root {
        // CMake takes the first line of this form, so it ignores the one that clang prints later.
        let version = context.toolchain()?.hip()?.version_text();
        stderr::write(format!("Found HIP installation: {root}, version {version}\n"));
    }
    Ok(())
}

/// Returns the path of the symbolic link by which the first probe tells the second where the build tree is. It
/// is named for the CMake process that starts both.
fn link_to_build_tree(host: &Host) -> PathBuf {
    let parent = ancestors::parent();
    // The name includes the process's start time, because containers that share /tmp repeat process IDs.
    let name = format!("rocwrap-cmake-{}-{}", parent.0, parent.start_time().unwrap_or_default());
    Path::new(host.var("TMPDIR").unwrap_or("/tmp".as_ref())).join(name)
}

/// Reads and removes the first probe's link, and returns the build's `CMakeFiles` directory.
fn build_tree(host: &Host) -> Option<Utf8PathBuf> {
    let link = link_to_build_tree(host);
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

/// Returns the default targets for CMake, one on each line. CMake would cut features off, and would guess if the
/// list were empty. In both cases the list is `native`, which leaves the choice to each compile, where an error
/// in the targets is also visible to the user.
fn default_architectures(context: &Context) -> String {
    let targets = context.targets().ok().flatten().map(|selection| selection.targets).unwrap_or_default();
    if targets.is_empty() || targets.iter().any(Target::has_features) {
        "native".into()
    } else {
        join(targets, "\n")
    }
}
