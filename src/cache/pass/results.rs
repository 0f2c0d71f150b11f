//! The last few results of one pass, each with the state of the sources that gave it.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::cache::{
    context::CachedResult,
    key::Digest,
    location::{Location, Provenance},
    manifest::InputManifest,
    mismatch::Mismatch,
    storage::{Backend, Storage},
    stored_path,
};

const MAX_RESULTS: usize = 6;

#[derive(Clone, Serialize, Deserialize)]
pub struct ResultEntry {
    /// The manifest is `None` if only the preprocessor can tell whether the result is still valid.
    pub manifest: Option<InputManifest>,
    pub result: CachedResult,
    pub provenance: Provenance,
    /// The source and its headers as clang lists them, system headers included.
    #[serde(with = "stored_path::list")]
    pub includes: Vec<OsString>,
    /// The shorter list for `-MMD`, if that was asked for.
    pub user_headers: Option<Vec<OsString>>,
    /// A digest of the files in `includes` without their directives and comments. If it has changed, so has the
    /// preprocessed text, and running the preprocessor cannot give a hit.
    pub outside_directives: Digest,
    /// A digest of those files' directives, and of the order in which they were entered. While it is the same, so is
    /// `includes`.
    pub directives: Digest,
}

impl ResultEntry {
    /// The entry as it would be at `location`, if its result holds there.
    pub fn relocated(mut self, location: &Location) -> Result<Self, Mismatch> {
        let relocation = self.provenance.move_to(location)?;
        self.result.stderr = relocation.diagnostics(&self.result.stderr)?;
        self.manifest.iter_mut().for_each(|manifest| manifest.relocate(&relocation));
        for path in self.includes.iter_mut().chain(self.user_headers.iter_mut().flatten()) {
            *path = relocation.path(&path).as_os_str().into();
        }
        Ok(self)
    }
}

/// The newest result is the first. If two processes add one at once, one is lost, which costs only time.
pub struct ResultList {
    key: Digest,
    backend: Backend,
    pub entries: Vec<ResultEntry>,
}

impl ResultList {
    pub fn load(storage: &Storage, backend: Backend, key: Digest) -> Self {
        let mut entries: Vec<ResultEntry> =
            storage.get_from(backend, &key).map(|(entries, _)| entries).unwrap_or_default();
        if backend == Backend::Remote {
            entries
                .iter_mut()
                .filter_map(|entry| entry.manifest.as_mut())
                .for_each(InputManifest::forget_stats);
        }
        Self { key, backend, entries }
    }

    pub fn add(mut self, entry: ResultEntry, storage: &Storage) {
        self.entries.retain(|old| old.manifest.is_some());
        self.entries.insert(0, entry);
        self.entries.truncate(MAX_RESULTS);
        storage.put_in(self.backend, &self.key, &self.entries, &[]);
    }
}
