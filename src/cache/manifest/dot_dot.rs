//! Takes `DIR/..` out of paths. rocPRIM reaches each of its headers by dozens of such detours.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Component, Path, PathBuf},
};

use crate::{
    cache::{location::Location, stored_path::StoredPath},
    sys::file_stat::FileStat,
};

/// `DIR/..` leads back only if `DIR` is no link, so the manifest has to record each directory that is left out.
#[derive(Clone)]
pub struct DotDotRemover {
    is_real: BTreeMap<OsString, bool>,
    /// A `..` after one of these anchors is kept, so that the path can follow the anchor to another location.
    anchors: Vec<StoredPath>,
}

pub fn is_real_dir(path: impl AsRef<Path>) -> bool {
    FileStat::of_entry(path.as_ref()).is_some_and(|stat| stat.is_dir())
}

impl DotDotRemover {
    pub fn new(location: &Location) -> Self {
        Self { is_real: BTreeMap::new(), anchors: location.anchors.clone() }
    }

    pub fn shorten(&mut self, path: &Path) -> PathBuf {
        let mut short = PathBuf::new();
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir
                    if short.file_name().is_some() && !self.is_anchor(&short) && self.is_real(&short) =>
                {
                    _ = short.pop()
                }
                _ => short.push(component),
            }
        }
        if short.as_os_str().is_empty() { ".".into() } else { short }
    }

    fn is_anchor(&self, dir: &Path) -> bool {
        self.anchors.iter().any(|anchor| anchor.as_os_str() == dir.as_os_str())
    }

    fn is_real(&mut self, dir: &Path) -> bool {
        let known = self.is_real.get(dir.as_os_str()).copied();
        known.unwrap_or_else(|| *self.is_real.entry(dir.into()).or_insert(is_real_dir(dir)))
    }

    pub fn dirs_left_out(&self) -> impl Iterator<Item = &Path> {
        self.is_real.iter().filter(|(_, is_real)| **is_real).map(|(dir, _)| dir.as_ref())
    }
}
