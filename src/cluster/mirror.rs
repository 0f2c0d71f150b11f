//! A copy of the parts of this machine's file system that a pass reads, with the links that lead to them.
//!
//! On the worker, clang's virtual file system puts the copy in the place of `/`. That takes `..` out of a path before it
//! follows any link, which the kernel does not, so each path has to lead to the same file both ways.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::Path,
    sync::Mutex,
};

use bstr::ByteSlice;
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use super::{
    blob::Blob,
    tree::{Node, Tree},
};
use crate::sys::{
    host::{FileId, file_id},
    paths,
};

/// The name of the copy among the action's inputs.
pub const ROOT: &str = "root";

/// The files that the passes of one command have read. The passes read mostly the same files.
#[derive(Default)]
pub struct Sources(Mutex<HashMap<FileId, Blob>>);

/// A method returns `None` if the copy could not stand for the real thing.
pub struct Mirror<'a> {
    pub tree: Tree,
    cwd: &'a Utf8Path,
    sources: &'a Sources,
    /// The real path of each directory that has been added, by its path without `..`.
    dirs: HashMap<Utf8PathBuf, Utf8PathBuf>,
    files: HashMap<FileId, Utf8PathBuf>,
    contents: HashSet<(String, bool)>,
}

impl<'a> Mirror<'a> {
    pub fn new(cwd: &'a Utf8Path, sources: &'a Sources) -> Self {
        let (tree, dirs, files, contents) = Default::default();
        Self { tree, cwd, sources, dirs, files, contents }
    }

    /// Clang drops a search directory that does not exist, and one that is the same as another.
    pub fn add_search_dir(&mut self, path: &Path) -> Option<()> {
        let Ok(real) = self.cwd.as_std_path().join(path).canonicalize() else { return Some(()) };
        let (real, plain) = (Utf8PathBuf::try_from(real).ok()?, self.without_dots(path)?);
        if plain.symlink_metadata().is_err() {
            // GCC's headers are named in this way where /lib is a link, as in /lib/gcc/TRIPLE/15/../../../../include.
            self.add_link(&plain, &real)?;
            self.dirs.insert(plain.clone(), real.clone());
        }
        (self.add_dir(&plain)? == real).then_some(())?;
        self.tree.dir(&real).map(drop)
    }

    pub fn add_file(&mut self, path: &Path) -> Option<()> {
        let (id, plain) = (file_id(self.cwd.as_std_path().join(path))?, self.without_dots(path)?);
        let place = self.add_dir(plain.parent()?)?.join(plain.file_name()?);
        (file_id(&place) == Some(id)).then_some(())?;
        match self.files.get(&id).cloned() {
            Some(first) if first == place => return Some(()),
            // Two paths to one file, by a hard link or a symbolic one, have to stay one file, since `#pragma once` goes
            // by that.
            Some(first) => return self.add_link(&place, &first),
            None => self.files.insert(id, place.clone()),
        };
        let blob = self.sources.read(id, &place)?;
        // A worker may make hard links of files with the same content and mode, and clang would take those for one
        // file. So a second copy gets another mode, and a third cannot be sent.
        let is_new =
            |mode: &bool| blob.size() == 0 || self.contents.insert((blob.digest.hash.clone(), *mode));
        let is_executable = [false, true].into_iter().find(is_new)?;
        self.tree.add_file(place, blob, is_executable)
    }

    /// The file for `-ivfsoverlay`, which has to lie beside the copy. `way_up` leads there from the working directory.
    pub fn overlay(&self, way_up: &str) -> Vec<u8> {
        let remap = |name: &str, to: &str| json!({ "type": "directory-remap", "name": name, "external-contents": format!("{way_up}{ROOT}{to}") });
        // Clang makes a relative path absolute first, so the copy has to be found at its real place too.
        let tops = self.tree.names().map(|name| format!("/{name}")).map(|top| remap(&top, &top));
        let roots: Vec<_> = [remap(ROOT, "")].into_iter().chain(tops).collect();
        let options =
            r#""version":0,"use-external-names":false,"fallthrough":false,"root-relative":"overlay-dir""#;
        // The options have to come before the roots.
        format!(r#"{{{options},"roots":{}}}"#, json!(roots)).into()
    }

    fn without_dots(&self, path: &Path) -> Option<Utf8PathBuf> {
        paths::tidied(&self.cwd.as_std_path().join(path)).try_into().ok()
    }

    /// Adds the links on the way to a directory, and returns its real path.
    fn add_dir(&mut self, plain: &Utf8Path) -> Option<Utf8PathBuf> {
        let Some((parent, name)) = plain.parent().zip(plain.file_name()) else { return Some(plain.into()) };
        if let Some(real) = self.dirs.get(plain) {
            return Some(real.clone());
        }
        let mut real = self.add_dir(parent)?.join(name);
        if real.is_symlink() {
            let target = real.canonicalize_utf8().ok()?;
            self.add_link(&real, &target)?;
            real = target;
        }
        self.dirs.insert(plain.into(), real.clone());
        Some(real)
    }

    fn add_link(&mut self, path: &Utf8Path, target: &Utf8Path) -> Option<()> {
        let way = paths::relative(target.as_ref(), path.parent()?.as_ref());
        self.tree.add(path, Node::Link(way.to_str()?.to_owned()))
    }
}

impl Sources {
    fn read(&self, id: FileId, path: &Utf8Path) -> Option<Blob> {
        if let Some(known) = self.0.lock().unwrap().get(&id) {
            return Some(known.clone());
        }
        // Reading a pipe would take its text from the compiler.
        let text = path.is_file().then(|| fs::read(path))?.ok().filter(|text| !may_read_in_assembly(text))?;
        let blob = Blob::of_bytes(text);
        self.0.lock().unwrap().insert(id, blob.clone());
        Some(blob)
    }
}

/// Whether source or IR may have assembly that reads a file. The assembler would read the worker's, as it does not use the
/// virtual file system.
pub fn may_read_in_assembly(text: &[u8]) -> bool {
    [".incbin", ".include \\", ".include\\", ".include \""].iter().any(|sign| text.contains_str(sign))
}
