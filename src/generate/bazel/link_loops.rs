//! Removes cycles of symbolic links from a root. Bazel's `glob` follows links, and fails on a cycle such as
//! Debian's `include/hsa/hsa -> .`.

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    generate::{Tree, tree::Entry},
    sys::glob,
};

type Links = Vec<(Utf8PathBuf, Utf8PathBuf)>;

/// Replaces each link to a directory that holds a loop by links to that directory's contents.
pub fn remove(tree: &mut Tree) {
    let linked_dirs = tree.entries.iter().filter_map(|(path, entry)| match entry {
        Entry::Link(target) if target.is_absolute() && target.is_dir() => {
            Some((path.clone(), target.clone()))
        }
        _ => None,
    });
    for (path, dir) in linked_dirs.collect::<Links>() {
        if let Some(links) = without_loops(&path, &dir, &mut Vec::new()) {
            tree.remove(path);
            links.into_iter().for_each(|(path, target)| tree.link(path, target));
        }
    }
}

/// Returns the links that make the contents of `dir` appear at `path` without a loop. Returns `None` if `dir`
/// holds no loop, since one link to the whole directory is then enough. `entered` holds the real paths of the
/// directories that the walk is inside.
fn without_loops(path: &Utf8Path, dir: &Utf8Path, entered: &mut Vec<Utf8PathBuf>) -> Option<Links> {
    let real = dir.canonicalize_utf8().ok()?;
    let children = glob::expand(dir, "*").into_iter();
    let children = children.map(|child| (path.join(child.file_name().unwrap_or_default()), child));
    if entered.iter().any(|outer| outer.starts_with(&real)) {
        // The link leads back up. Debian has it so that `#include <hsa/hsa/hsa.h>` works, so the files one
        // level down are kept and only the subdirectories are dropped.
        return Some(children.filter(|(_, child)| entered.contains(&real) && child.is_file()).collect());
    }
    entered.push(real);
    let (mut links, mut has_loop) = (Links::new(), false);
    for (path, child) in children {
        let inner = child.is_dir().then(|| without_loops(&path, &child, entered)).flatten();
        has_loop |= inner.is_some();
        links.extend(inner.unwrap_or_else(|| vec![(path, child)]));
    }
    entered.pop();
    has_loop.then_some(links)
}
