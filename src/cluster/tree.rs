//! The files that an action starts with, as the protocol's tree of directories.

use std::collections::BTreeMap;

use camino::Utf8Path;

use super::{
    api::{Digest, Directory, DirectoryNode, FileNode, SymlinkNode},
    blob::Blob,
};

#[derive(Default)]
pub struct Tree(BTreeMap<String, Node>);

pub enum Node {
    File {
        blob: Blob,
        is_executable: bool,
    },
    /// A symbolic link, with its relative target.
    Link(String),
    Dir(Tree),
}

impl Tree {
    /// Makes the directory and those above it. Returns `None` if something else is in the way.
    pub fn dir(&mut self, path: &Utf8Path) -> Option<&mut Self> {
        path.iter().filter(|name| *name != "/").try_fold(self, |tree, name| {
            match tree.0.entry(name.to_owned()).or_insert_with(|| Node::Dir(Self::default())) {
                Node::Dir(dir) => Some(dir),
                _ => None,
            }
        })
    }

    /// Adds a node, unless the tree has one at that path already.
    pub fn add(&mut self, path: &Utf8Path, node: Node) -> Option<()> {
        self.dir(path.parent()?)?.0.entry(path.file_name()?.to_owned()).or_insert(node);
        Some(())
    }

    pub fn add_file(&mut self, path: impl AsRef<Utf8Path>, blob: Blob, is_executable: bool) -> Option<()> {
        self.add(path.as_ref(), Node::File { blob, is_executable })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Returns the digest of the top directory, and adds every directory and file to `blobs`.
    pub fn into_blobs(self, blobs: &mut Vec<Blob>) -> Digest {
        let mut directory = Directory::default();
        for (name, node) in self.0 {
            match node {
                Node::File { blob, is_executable } => {
                    let digest = Some(blob.digest.clone());
                    directory.files.push(FileNode { name, digest, is_executable, node_properties: None });
                    blobs.push(blob);
                }
                Node::Link(target) => {
                    directory.symlinks.push(SymlinkNode { name, target, node_properties: None })
                }
                Node::Dir(tree) => {
                    directory.directories.push(DirectoryNode { name, digest: Some(tree.into_blobs(blobs)) })
                }
            }
        }
        let blob = Blob::of_message(&directory);
        blobs.push(blob.clone());
        blob.digest
    }
}
