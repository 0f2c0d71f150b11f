//! Makes the paths below `cache.base_dir` relative, so that `__FILE__` is the same in every copy of a tree.

use std::{ffi::OsString, path::Path};

use super::{Draft, Facts};
use crate::{
    cmdline::{
        args::Arg,
        invocation::Language,
        paths::{FORCED_HEADERS, SEARCH_DIRS},
    },
    error::Result,
    sys::paths,
};

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let Some(base) = facts.context.config.cache.base_dir.as_ref().filter(|_| facts.is_hip()) else {
        return Ok(());
    };
    let Ok(base) = base.canonicalize() else { return Ok(()) };
    let relative =
        |path: &Path, is_file: bool| relative_if_below(&base, path, is_file, &facts.context.host.cwd);
    let is_source = |arg: &Arg| {
        facts
            .invocation
            .inputs
            .iter()
            .any(|input| input.language == Language::Hip && arg.input() == Some(&input.path))
    };
    draft.replace("cache.base_dir makes the paths below it relative", |arg| {
        if is_source(arg) {
            return Some(vec![relative(arg.input()?.as_ref(), true)?]);
        }
        let name = SEARCH_DIRS.iter().chain(FORCED_HEADERS).find(|name| arg.value_of(&[name]).is_some())?;
        Some(vec![name.into(), relative(arg.value_of(&[name])?.as_ref(), FORCED_HEADERS.contains(name))?])
    });
    Ok(())
}

/// Returns `path` relative to `cwd`, if it is absolute and lies below `base`. Neither `base` nor `cwd` may hold a
/// link.
pub fn relative_if_below(base: &Path, path: &Path, is_file: bool, cwd: &Path) -> Option<OsString> {
    // A file keeps its own name if it is a link, since quoted includes are looked for beside that name.
    let real = match path.parent().zip(path.file_name()).filter(|_| is_file) {
        Some((dir, name)) => dir.canonicalize().ok()?.join(name),
        None => path.canonicalize().ok()?,
    };
    let way = paths::relative(&real, cwd);
    let looks_like_option = way.to_string_lossy().starts_with(['-', '@', '=']);
    let way = if looks_like_option { Path::new(".").join(way) } else { way };
    (path.is_absolute() && real.starts_with(base)).then(|| way.into())
}
