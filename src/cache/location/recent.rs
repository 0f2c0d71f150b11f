//! Leads from a portable key to the entries of the last few locations that had that key.

use serde::{Deserialize, Serialize};

use crate::cache::{
    key::Digest,
    storage::{Backend, Storage},
};

const MAX_LOCATIONS: usize = 4;

/// The newest key is the first. If two processes add one at once, one is lost, which costs only time.
#[derive(Default, Serialize, Deserialize)]
pub struct RecentKeys(Vec<Digest>);

impl RecentKeys {
    /// The keys that are filed under `portable`, but for `own`.
    pub fn others(storage: &Storage, backend: Backend, portable: &Digest, own: &Digest) -> Vec<Digest> {
        let Self(keys) = storage.get_from(backend, portable).map(|(keys, _)| keys).unwrap_or_default();
        keys.into_iter().filter(|key| key != own).take(MAX_LOCATIONS).collect()
    }

    pub fn add(storage: &Storage, backend: Backend, portable: &Digest, own: &Digest) {
        if storage.may_write(backend) {
            let keys = [*own].into_iter().chain(Self::others(storage, backend, portable, own));
            storage.put_in(backend, portable, &Self(keys.take(MAX_LOCATIONS).collect()), &[]);
        }
    }
}
