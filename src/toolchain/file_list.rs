//! The list of the files that rocwrap has written in a generated directory. It tells them from the user's
//! files.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The name must not change, or directories that earlier releases wrote would not be recognised.
pub const FILE_NAME: &str = ".rocwrap-manifest.json";
const FORMAT: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileList {
    format: u32,
    /// The digests that each path may have. A path has one digest, except during an update, when its old digest is
    /// listed too.
    pub written: BTreeMap<Utf8PathBuf, BTreeSet<String>>,
}

impl FileList {
    pub fn new(written: impl IntoIterator<Item = (Utf8PathBuf, String)>) -> Self {
        Self {
            format: FORMAT,
            written: written.into_iter().map(|(path, digest)| (path, [digest].into())).collect(),
        }
    }

    /// Reads the list in `dir`. A directory without one gives an empty list.
    pub fn read(dir: &Utf8Path) -> Result<Self> {
        let path = dir.join(FILE_NAME);
        let text = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::new([])),
            read => read.map_err(|error| Error::io("read", &path, error))?,
        };
        let stays_inside =
            |path: &Utf8PathBuf| path.components().all(|part| matches!(part, Utf8Component::Normal(_)));
        let file_list = serde_json::from_slice::<Self>(&text)
            .ok()
            .filter(|file_list| file_list.format == FORMAT && file_list.written.keys().all(stays_inside));
        file_list.ok_or_else(|| {
            Error::new(format!("{path} is damaged, or a later rocwrap wrote it"))
                .remedy("choose another directory, or delete this one")
        })
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("the list holds only text")
    }

    /// Whether rocwrap wrote `path` with this content.
    pub fn owns(&self, path: &Utf8Path, digest: &String) -> bool {
        self.written.get(path).is_some_and(|digests| digests.contains(digest))
    }

    /// Whether rocwrap wrote `path` itself, a file below it, or a link that `path` passes through.
    pub fn covers(&self, path: &Utf8Path) -> bool {
        self.written.keys().any(|written| written.starts_with(path) || path.starts_with(written))
    }
}
