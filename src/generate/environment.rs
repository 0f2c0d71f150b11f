//! The variables that point a build at a generated root.

use std::ffi::OsString;

use camino::Utf8PathBuf;

use super::{Tree, follow_config, tree::short_digest};
use crate::{
    context::Context,
    error::{Error, Result},
    host::Host,
    persona::HIPCXX_NAME,
    target::{
        Target, join,
        variables::{LIST_IN_ROOT, VARIABLES},
    },
};

pub type Variables = Vec<(String, OsString)>;

/// A lasting place for a root, since build trees remember their compiler's path. Builds with other
/// toolchains, targets or `purpose` get other places, and can run at the same time.
pub fn default_dir(context: &Context, purpose: &str) -> Result<Utf8PathBuf> {
    let cache = context.host.user_dir("XDG_CACHE_HOME", ".cache").ok_or_else(|| {
        Error::new("neither HOME nor XDG_CACHE_HOME is set").remedy("name a directory with --out")
    })?;
    let targets = context.targets()?.map(|selection| join(selection.targets, ","));
    let identity = serde_json::json!([context.toolchain()?, targets, purpose]);
    Ok(cache.join("rocwrap-roots").join(short_digest(&identity.to_string())))
}

/// The variables for the root at the top of `tree`, to which it adds the file that one of them names.
pub fn add(tree: &mut Tree, context: &Context) -> Result<Variables> {
    let host = &context.host;
    let root = tree.dir().to_owned();
    if root.as_str().contains(':') {
        return Err(Error::new(format!("{root} has a colon in its name, so it cannot be on PATH"))
            .remedy("name another directory with --out"));
    }
    if !tree.pin().has_settings() {
        follow_config::in_hip_package(tree);
    }
    let mut variables: Variables = vec![
        ("PATH".into(), put_first(root.join("bin"), "PATH", host)),
        ("CMAKE_PREFIX_PATH".into(), put_first(root.clone(), "CMAKE_PREFIX_PATH", host)),
        ("HIP_PLATFORM".into(), "amd".into()),
        ("HIP_CLANG_PATH".into(), root.join("llvm/bin").into()),
        ("HIPCXX".into(), root.join("llvm/bin").join(HIPCXX_NAME).into()),
    ];
    variables.extend(["ROCM_PATH", "ROCM_HOME", "HIP_PATH"].map(|name| (name.into(), root.clone().into())));
    // A build changes directory, so these have to be absolute.
    for name in ["ROCWRAP_CONFIG", "ROCWRAP_CACHE_DIR"] {
        variables.extend(
            host.var(name)
                .filter(|path| !path.as_encoded_bytes().starts_with(b"~"))
                .map(|path| (name.into(), host.cwd.join(path).into())),
        );
    }
    let Some(mut targets) = context.targets()?.map(|selection| selection.targets) else {
        return Ok(variables);
    };
    if targets.is_empty() {
        targets.push(Target::bare("gfx000"));
    }
    for variable in VARIABLES {
        let mut value = variable.spell(&targets);
        if variable.is_file {
            tree.file(LIST_IN_ROOT, value + "\n");
            value = root.join(LIST_IN_ROOT).into();
        }
        variables.push((variable.name.into(), value.into()));
    }
    Ok(variables)
}

/// A search path with `dir` first, and only there.
fn put_first(dir: Utf8PathBuf, name: &str, host: &Host) -> OsString {
    let others = host.var(name).into_iter().flat_map(std::env::split_paths).filter(|other| *other != dir);
    [dir.as_os_str().to_owned()]
        .into_iter()
        .chain(others.map(Into::into))
        .collect::<Vec<_>>()
        .join(":".as_ref())
}
