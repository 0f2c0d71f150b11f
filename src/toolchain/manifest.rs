//! The list of what rocwrap has written in a generated directory.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub const FILE_NAME: &str = ".rocwrap-manifest.json";
const FORMAT: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// Each path's digest. During an update both the old and the new one are listed.
    pub written: BTreeMap<Utf8PathBuf, BTreeSet<String>>,
}

impl Manifest {
    pub fn new(written: impl IntoIterator<Item = (Utf8PathBuf, String)>) -> Self {
        Self {
            format: FORMAT,
            written: written.into_iter().map(|(path, digest)| (path, [digest].into())).collect(),
        }
    }

    /// Empty for a directory that has none.
    pub fn read(dir: &Utf8Path) -> Result<Self> {
        let path = dir.join(FILE_NAME);
        let text = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::new([])),
            read => read.map_err(|error| Error::io("read", &path, error))?,
        };
        let stays_inside =
            |path: &Utf8PathBuf| path.components().all(|part| matches!(part, Utf8Component::Normal(_)));
        let manifest = serde_json::from_slice::<Self>(&text)
            .ok()
            .filter(|manifest| manifest.format == FORMAT && manifest.written.keys().all(stays_inside));
        manifest.ok_or_else(|| {
            Error::new(format!("{path} is damaged, or a later rocwrap wrote it"))
                .remedy("choose another directory, or delete this one")
        })
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("a manifest holds only text")
    }

    pub fn owns(&self, path: &Utf8Path, digest: &String) -> bool {
        self.written.get(path).is_some_and(|digests| digests.contains(digest))
    }

    /// Whether `path` was written, holds something that was, or lies behind a link that was.
    pub fn covers(&self, path: &Utf8Path) -> bool {
        self.written.keys().any(|written| written.starts_with(path) || path.starts_with(written))
    }
}
