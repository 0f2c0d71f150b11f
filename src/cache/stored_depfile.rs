//! The dependency file in a command's entry.

use std::{ffi::OsString, os::unix::ffi::OsStrExt, path::Path};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{
    location::Relocation,
    stored_path::{self, StoredPath},
};
use crate::jobs::depfile::{self, Depfile};

/// The lines of a dependency file wrap by the lengths of its paths. So another location has to write it anew, from the
/// fields after `text`.
#[derive(Serialize, Deserialize)]
pub struct StoredDepfile {
    pub path: StoredPath,
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
    source: StoredPath,
    #[serde(with = "stored_path::list")]
    targets: Vec<OsString>,
    #[serde(with = "stored_path::list")]
    entries: Vec<OsString>,
    has_phony_rules: bool,
}

impl StoredDepfile {
    pub fn new(depfile: &Depfile, text: &[u8]) -> Self {
        let Depfile { path, source, targets, entries, has_phony_rules, .. } = depfile.clone();
        Self {
            path: StoredPath::new(path),
            text: text.to_vec(),
            source: StoredPath::new(source),
            targets,
            entries,
            has_phony_rules,
        }
    }

    /// `objects` are the old path of the object and the new one. Returns `None` if either would need quoting for make.
    pub fn relocated(&self, relocation: &Relocation, path: &Path, objects: [&Path; 2]) -> Option<Self> {
        let [old, new] = objects.map(Path::as_os_str);
        let is_plain = [old, new].iter().all(|name| name.as_bytes().find_byteset(" \t#$\\").is_none());
        (old == new || is_plain).then_some(())?;
        let depfile = Depfile {
            path: path.into(),
            source: relocation.path(&self.source).to_path_buf(),
            targets: self
                .targets
                .iter()
                .map(|target| if target == old { new.into() } else { target.clone() })
                .collect(),
            entries: self.entries.clone(),
            has_phony_rules: self.has_phony_rules,
            ..Depfile::default()
        };
        let read = depfile::parse(&self.text).into_iter().filter(|input| !self.entries.contains(input));
        let inputs: Vec<_> = read.map(|input| relocation.path(input).as_os_str().into()).collect();
        Some(Self::new(&depfile, &depfile.render(&inputs)))
    }
}
