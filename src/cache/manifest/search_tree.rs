//! Finds the directories in which a search for some names would look.
//!
//! Trying every name under every root would take time in proportion to the product of the two. This walks the
//! names as a tree, and enters only those subdirectories that exist.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    ffi::{OsStr, OsString},
    fs,
    path::{Component, Path, PathBuf},
};

use super::dot_dot::DotDotRemover;

/// Up to this many names in a directory are tried one by one. For more, the directory is listed.
const FEW: usize = 8;
/// The same limit for a directory that `..` or an absolute name leads to. That may be one such as /tmp, which is large
/// and never stays the same.
const FEW_OUTSIDE: usize = 64;

/// A directory part of the names, such as `sys` for `sys/types.h`.
#[derive(Default)]
struct Node<'a> {
    /// The components that follow this part in any name.
    entries: BTreeSet<&'a OsStr>,
    /// The nodes below this one, by their last component in lower case, since a file system may ignore case.
    subdirs: HashMap<OsString, BTreeSet<&'a Path>>,
    /// The node that is this one followed by `..`.
    parent: Option<&'a Path>,
}

pub struct SearchTree<'a>(HashMap<&'a Path, Node<'a>>);

impl<'a> SearchTree<'a> {
    pub fn new(names: &BTreeSet<&'a Path>) -> Self {
        let mut nodes = HashMap::<_, Node>::new();
        for name in names {
            for (depth, step) in name.ancestors().enumerate() {
                let Some(parent) = step.parent() else { continue };
                let node = nodes.entry(parent).or_default();
                node.entries.extend(step.file_name());
                match step.file_name() {
                    _ if depth == 0 => {}
                    Some(last) => _ = node.subdirs.entry(last.to_ascii_lowercase()).or_default().insert(step),
                    None => node.parent = Some(step),
                }
            }
        }
        Self(nodes)
    }

    /// Every component of every name, in lower case.
    pub fn entries(&self) -> BTreeSet<OsString> {
        self.0.values().flat_map(|node| &node.entries).map(|name| name.to_ascii_lowercase()).collect()
    }

    /// Each root, and each existing directory that a name leads through, with the entries that are looked for
    /// there. Those are `None` if there are more than a few.
    pub fn dirs_under(
        &self,
        roots: BTreeSet<PathBuf>,
        dot_dots: &mut DotDotRemover,
    ) -> BTreeMap<PathBuf, Option<BTreeSet<&'a OsStr>>> {
        let (top, file_system_root) = (Path::new(""), Path::new("/"));
        let mut unvisited: Vec<_> = roots.into_iter().map(|root| (root, top)).collect();
        unvisited.push((file_system_root.to_owned(), file_system_root));
        let (mut dirs, mut visited) = (BTreeMap::new(), HashSet::new());
        while let Some((dir, part)) = unvisited.pop() {
            let Some(node) = self.0.get(part).filter(|_| visited.insert((dir.clone(), part))) else {
                continue;
            };
            let is_outside = part.components().any(|component| !matches!(component, Component::Normal(_)));
            let few = if is_outside { FEW_OUTSIDE } else { FEW };
            let wanted = dirs.entry(dir.clone()).or_insert(Some(BTreeSet::new()));
            wanted.iter_mut().for_each(|wanted| wanted.extend(node.entries.iter().take(few + 1)));
            wanted.take_if(|wanted| wanted.len() > few);

            let below: Vec<_> = match (node.subdirs.len() > few).then(|| fs::read_dir(&dir)) {
                Some(Ok(listing)) => {
                    let listed = listing.flatten().map(|entry| entry.file_name().to_ascii_lowercase());
                    listed.filter_map(|name| node.subdirs.get(&name)).flatten().collect()
                }
                Some(Err(_)) if !dir.is_dir() => Vec::new(),
                _ => node.subdirs.values().flatten().collect(),
            };
            for next in below.into_iter().chain(&node.parent) {
                let path =
                    dot_dots.shorten(&dir.join(next.components().next_back().unwrap_or(Component::CurDir)));
                if dirs.contains_key(&path) || path.is_dir() {
                    unvisited.push((path, next));
                }
            }
        }
        dirs
    }
}
