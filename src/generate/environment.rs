//! The variables that point a build at a generated root.

use std::{ffi::OsString, fs, io::Write, os::unix::ffi::OsStringExt};

use camino::{Utf8Path, Utf8PathBuf};

use super::package_list;
use crate::{
    context::Context,
    error::{Error, Result},
    sys::{host::Host, text},
    target::{
        Target,
        variables::{self, VARIABLES},
    },
    wrapper::persona::HIPCXX_NAME,
};

pub type Variables = Vec<(String, OsString)>;

pub fn for_root(root: &Utf8Path, context: &Context) -> Result<Variables> {
    let host = &context.host;
    if root.as_str().contains(':') {
        return Err(Error::new(format!("{root} has a colon in its name, so it cannot be on PATH"))
            .remedy("name another directory with --out"));
    }
    let mut variables: Variables = vec![
        put_first(root.join("bin"), "PATH", host),
        // The prefix is `lib/cmake` and not the root, so that CMake finds the packages but no library or
        // header. It would record their paths inside the root in what it installs.
        put_first(root.join("lib/cmake"), "CMAKE_PREFIX_PATH", host),
        ("HIP_PLATFORM".into(), "amd".into()),
        ("HIP_CLANG_PATH".into(), root.join("llvm/bin").into()),
        ("HIPCXX".into(), root.join("llvm/bin").join(HIPCXX_NAME).into()),
    ];
    variables.extend(["ROCM_PATH", "ROCM_HOME", "HIP_PATH"].map(|name| (name.into(), root.into())));
    let toolchain = context.toolchain()?;
    if !toolchain.hip()?.shares_its_prefix() {
        variables.push(put_first(toolchain.hip()?.include_dir(), "CMAKE_INCLUDE_PATH", host));
        variables.push(put_first(toolchain.lib_dir()?.into(), "CMAKE_LIBRARY_PATH", host));
    }
    // The build may call rocwrap from any directory, so relative paths are made absolute.
    for name in ["ROCWRAP_CONFIG", "ROCWRAP_CACHE_DIR", "ROCWRAP_TRACE"] {
        variables.extend(
            host.var(name)
                .filter(|path| !path.as_encoded_bytes().starts_with(b"~"))
                .map(|path| (name.into(), host.cwd.join(path).into())),
        );
    }
    Ok(variables)
}

/// Returns `CC` and `CXX` with the full path of each of the root's compilers that they name, as in `ccache hipcc`.
/// The root must be on disk already.
pub fn compilers_by_path(root: &Utf8Path, host: &Host) -> Result<Variables> {
    let by_path = |word: String| {
        let path = root.join("bin").join(&word);
        if !word.contains('/') && path.is_file() { path.into() } else { word }
    };
    let mut variables = Variables::new();
    for name in ["CC", "CXX"] {
        if let Some(words) = host.text(name)?.and_then(shlex::split) {
            variables
                .push((name.into(), OsString::from_vec(text::shell_line(words.into_iter().map(by_path)))));
        }
    }
    Ok(variables)
}

/// Returns the variables from which other tools read the targets, each in its tool's syntax. One variable
/// names a file, which this writes into the root, so the root must be on disk already.
pub fn hand_over_targets(root: &Utf8Path, context: &Context) -> Result<Variables> {
    let Some(mut targets) = context.targets()?.map(|selection| selection.targets) else {
        return Ok(Vec::new());
    };
    let file = root.join(variables::list_in_root(&targets));
    if targets.is_empty() {
        targets.push(Target::bare("gfx000"));
    }
    let mut variables = Variables::new();
    for variable in VARIABLES.iter().filter(|it| !package_list::holds_use_flags(it.name, &context.host)) {
        let mut value = variable.spell(&targets);
        if variable.is_file {
            write_once(&file, &(value + "\n"))?;
            value = file.to_string();
        }
        variables.push((variable.name.into(), value.into()));
    }
    Ok(variables)
}

/// Writes a list of targets, unless the file exists. It is not part of the `Tree`, because builds with other
/// targets share the root, and writing their tree would delete it. It is never written again, so that its
/// modification time stays that of the list's first use.
fn write_once(file: &Utf8Path, text: &str) -> Result<()> {
    let dir = file.parent().unwrap_or(file);
    let write = || {
        fs::create_dir_all(dir)?;
        let mut new = tempfile::Builder::new().make_in(dir, |path| fs::File::create_new(path))?;
        new.write_all(text.as_bytes())?;
        Ok(_ = new.persist(file)?)
    };
    if file.exists() { Ok(()) } else { write().map_err(|error| Error::io("write", file, error)) }
}

/// Returns the search path `name` with `dir` at its front, and with any later mention of `dir` removed.
fn put_first(dir: Utf8PathBuf, name: &str, host: &Host) -> (String, OsString) {
    let others = host.var(name).into_iter().flat_map(std::env::split_paths).filter(|other| *other != dir);
    let dirs: Vec<_> = [dir.as_os_str().to_owned()].into_iter().chain(others.map(Into::into)).collect();
    (name.into(), dirs.join(":".as_ref()))
}
