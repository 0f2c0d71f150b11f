//! `rocwrap generate bazel` writes a Bazel repository: the Starlark in `bazel/`, a file of facts about this
//! machine for that Starlark to read, and an rc file.

mod facts;
mod include_dirs;
pub mod link_loops;
mod quote;
mod rc;
pub mod workspace;

use self::workspace::Way;
use super::{Setup, Tree, root};
use crate::{context::Context, error::Result, toolchain::discover::Toolchain};

/// The repository's subdirectory that is shaped like /opt/rocm.
pub const ROOT: &str = "rocm";

const STARLARK: &[(&str, &str)] = &[
    ("BUILD.bazel", include_str!("../../bazel/BUILD.bazel")),
    ("MODULE.bazel", include_str!("../../bazel/MODULE.bazel")),
    ("WORKSPACE", include_str!("../../bazel/WORKSPACE")),
    ("defs.bzl", include_str!("../../bazel/defs.bzl")),
    ("toolchain_config.bzl", include_str!("../../bazel/toolchain_config.bzl")),
];

pub fn add(tree: &mut Tree, way: Way, context: &Context, setup: &Setup) -> Result<()> {
    add_root(tree, context.toolchain()?)?;
    for (name, text) in STARLARK {
        tree.file(name, *text);
    }
    facts::add(tree, &context.host, setup)?;
    rc::add(tree, way, &context.config.cache, setup)
}

/// Adds the root under [`ROOT`], unless a project has added it already.
pub fn add_root(tree: &mut Tree, toolchain: &Toolchain) -> Result<()> {
    if !tree.has(ROOT) {
        root::add(tree, ROOT, toolchain)?;
        link_loops::remove(tree);
    }
    Ok(())
}
