//! Expands the path patterns that the tables in `toolchains/` use.

use std::{borrow::Cow, cmp::Reverse, env::consts::ARCH};

use camino::{Utf8Path, Utf8PathBuf};

use crate::sys::text;

/// Returns the paths under `base` that exist and match, highest version first. A component may hold one `*`, and
/// `{arch}` is this machine's processor. `..` removes the last component without looking at the disk, so `base`
/// should hold no links.
pub fn expand(base: &Utf8Path, pattern: &str) -> Vec<Utf8PathBuf> {
    let pattern: Cow<str> =
        if pattern.contains('{') { pattern.replace("{arch}", ARCH).into() } else { pattern.into() };
    let mut paths = vec![base.to_owned()];
    for component in pattern.split('/').filter(|component| !matches!(*component, "" | ".")) {
        match component.split_once('*') {
            Some((start, end)) => paths = paths.iter().flat_map(|dir| children(dir, start, end)).collect(),
            None if component == ".." => paths.iter_mut().for_each(|path| _ = path.pop()),
            None => paths.iter_mut().for_each(|path| path.push(component)),
        }
    }
    paths.retain(|path| path.exists());
    paths
}

/// Returns the matches of each pattern in turn. The disk is read for a pattern only once the earlier patterns'
/// matches are used up.
pub fn expand_all<'a>(base: &'a Utf8Path, patterns: &'a [&str]) -> impl Iterator<Item = Utf8PathBuf> + 'a {
    patterns.iter().flat_map(|pattern| expand(base, pattern))
}

fn children(dir: &Utf8Path, start: &str, end: &str) -> Vec<Utf8PathBuf> {
    let names = dir
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> =
        names.filter(|name| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))).collect();
    names.sort_by_cached_key(|name| (Reverse(text::numbers(name)), name.clone()));
    names.into_iter().map(|name| dir.join(name)).collect()
}
