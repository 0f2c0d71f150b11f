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

/// Does nothing unless `words` are one of CMake's two probes.
pub fn serve_cmake(words: &[OsString], context: &Context) -> Result<()> {
    let host = &context.host;
    if words.last().is_some_and(|source| source == "CMakeHIPCompilerId.hip") {
        // CMake asks for the root from the user's directory, so only this earlier probe knows the build tree.
        if !context.pin.as_ref().is_some_and(Pin::has_settings) {
            _ = symlink(&host.cwd, note(host));
        }
        // A project may lead CMake to another enumerator. If that lists nothing, CMake takes one plain word from here.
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
            // CMake takes the first such line; clang's own follows.
            let version = context.toolchain()?.hip()?.version_text();
            stderr::write(format!("Found HIP installation: {root}, version {version}\n"));
        }
    }
    Ok(())
}

/// A link that one probe leaves for the next, named for the CMake process that starts both.
fn note(host: &Host) -> PathBuf {
    let parent = ancestors::parent();
    // With its start time, since containers that share /tmp repeat process IDs.
    let name = format!("rocwrap-cmake-{}-{}", parent.0, parent.start_time().unwrap_or_default());
    Path::new(host.var("TMPDIR").unwrap_or("/tmp".as_ref())).join(name)
}

/// The build's `CMakeFiles`.
fn build_tree(host: &Host) -> Option<Utf8PathBuf> {
    let note = note(host);
    let is_ours =
        note.symlink_metadata().is_ok_and(|metadata| metadata.uid() == nix::unistd::geteuid().as_raw());
    let probe_dir = note.read_link().ok().filter(|_| is_ours)?;
    _ = fs::remove_file(note);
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

/// One a line. CMake cuts features off, and guesses when the list is empty; `native` leaves the choice
/// to each compile, which is also where an error in the targets can be seen.
fn default_architectures(context: &Context) -> String {
    let targets = context.targets().ok().flatten().map(|selection| selection.targets).unwrap_or_default();
    if targets.is_empty() || targets.iter().any(Target::has_features) {
        "native".into()
    } else {
        join(targets, "\n")
    }
}
