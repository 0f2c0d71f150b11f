//! Keeps a tree's path out of `-fgpu-rdc` objects under `-ffile-prefix-map`.
//!
//! Bitcode holds the source's path as it was given, and clang applies no map to it. So the source is given by a
//! relative path, and a further map restores the names that `__FILE__` and debug information would have had.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use super::{Draft, Facts, base_dir};
use crate::{
    cmdline::{
        invocation::{self, Mode},
        paths::{PREFIX_MAPS, split_map},
    },
    error::Result,
};

const FILE_MAP: &str = "-ffile-prefix-map=";

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if facts.is_hip()
        && facts.invocation.rdc
        && facts.invocation.mode == Mode::Compile
        && let [source] = &invocation::inputs(&draft.args)[..]
        && let source = Path::new(&source.path)
        && let Some((dir, name)) = source.parent().zip(source.file_name())
        && let Some((old, new)) = only_map_of(dir, draft)
        && let Ok(tree) = Path::new(old).canonicalize()
        && let cwd = &facts.context.host.cwd
        && let Some(way) =
            base_dir::relative_if_below(&tree, dir, false, cwd).filter(|_| cwd.starts_with(&tree))
        && let Some(rest) = dir.join("").as_os_str().as_bytes().strip_prefix(old.as_bytes())
        && !way.as_bytes().contains(&b'=')
    {
        let map = [FILE_MAP.as_bytes(), way.as_bytes(), b"/=", new.as_bytes(), rest].concat();
        let why = "bitcode holds the source's path, to which clang applies no prefix map";
        draft.replace(why, |arg| arg.input().map(|_| vec![Path::new(&way).join(name).into()]));
        draft.prepend(why, [OsStr::from_bytes(&map)]);
    }
    Ok(())
}

/// Returns the prefix map that applies to the files in and below `dir`. Several different maps give `None`,
/// because which of them wins depends on clang's release.
fn only_map_of<'a>(dir: &Path, draft: &'a Draft) -> Option<(&'a OsStr, &'a OsStr)> {
    let concerns_dir = |(old, _): &(&OsStr, &OsStr)| {
        dir.as_os_str().as_bytes().starts_with(old.as_bytes()) || Path::new(old).starts_with(dir)
    };
    let maps = |names| draft.args.iter().filter_map(move |arg| split_map(arg.value_of(names)?));
    let map = maps(&[FILE_MAP]).find(concerns_dir)?;
    maps(PREFIX_MAPS).filter(concerns_dir).all(|other| other == map).then_some(map)
}
