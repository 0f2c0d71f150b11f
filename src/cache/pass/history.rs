//! The last few states of the sources in which a pass has run.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::footprint::Footprint;
use crate::cache::{
    evidence::Evidence,
    key::Digest,
    session::Outcome,
    store::{Place, Store},
};

const LENGTH: usize = 6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// `None` if only the preprocessor can tell whether the outcome holds.
    pub evidence: Option<Evidence>,
    pub outcome: Outcome,
    pub footprint: Footprint,
    /// For `-MMD`.
    pub user_headers: Option<Vec<OsString>>,
}

/// Newest first. If two processes add a record at once, one is lost, which costs only time.
pub struct History {
    key: Digest,
    place: Place,
    pub records: Vec<Record>,
}

impl History {
    pub fn load(store: &Store, place: Place, key: Digest) -> Self {
        let mut records: Vec<Record> =
            store.get_from(place, &key).map(|(records, _)| records).unwrap_or_default();
        if place == Place::Remote {
            records
                .iter_mut()
                .filter_map(|record| record.evidence.as_mut())
                .for_each(Evidence::forget_stamps);
        }
        Self { key, place, records }
    }

    pub fn add(mut self, record: Record, store: &Store) {
        self.records.retain(|old| old.evidence.is_some());
        self.records.insert(0, record);
        self.records.truncate(LENGTH);
        store.put_in(self.place, &self.key, &self.records, &[]);
    }
}
