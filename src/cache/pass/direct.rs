//! The direct tier, which finds a result by its input manifest, among those of this location and of others.

use std::io;

use super::{
    clang::Pass,
    results::{ResultEntry, ResultList},
};
use crate::{
    cache::{
        context::Reused,
        key::Digest,
        location::RecentKeys,
        manifest::{Checked, REFRESH_AFTER},
        mismatch::Mismatch,
        storage::Backend,
    },
    jobs::JobResult,
};

const BACKENDS: [Backend; 2] = [Backend::Local, Backend::Remote];

pub struct DirectTier<'a> {
    pass: &'a Pass<'a>,
    /// The key of the pass's last results at this location.
    own_key: Digest,
    /// This location's lists, as far as they have been loaded.
    own: Vec<ResultList>,
    /// The entries of other locations, translated for this one.
    moved: Vec<ResultEntry>,
    pub mismatches: Vec<Mismatch>,
}

pub struct Found {
    pub entry: ResultEntry,
    pub reused: Reused,
    /// Whether the stored output has old checksums, which have been replaced in `reused`.
    is_restamped: bool,
    is_worth_storing: bool,
}

impl<'a> DirectTier<'a> {
    pub fn new(pass: &'a Pass<'a>) -> Self {
        let key = pass.keys.portable.clone().bytes([pass.options.lists_user_headers_only.into()]);
        Self {
            pass,
            own_key: pass.keys.location.add_to(key).finish(),
            own: Vec::new(),
            moved: Vec::new(),
            mismatches: Vec::new(),
        }
    }

    /// The key under which other locations are found. It covers the source's code, so that many files of one name do
    /// not push each other out.
    fn portable_key(&self) -> Option<Digest> {
        let (pass, has_short_list) = (self.pass, self.pass.options.lists_user_headers_only);
        let (_, source) = pass.context.hasher.source(&pass.options.source)?;
        Some(
            pass.keys
                .portable
                .clone()
                .bytes("locations")
                .bytes([has_short_list.into()])
                .bytes(source.code.digest)
                .finish(),
        )
    }

    /// Looks for a result, with nothing run or written. An entry that is found in this location's list is taken out of
    /// that list.
    pub fn find(&mut self) -> Option<Found> {
        let (pass, storage, own_key) = (self.pass, self.pass.context.storage, self.own_key);
        for backend in BACKENDS {
            let mut list = ResultList::load(storage, backend, self.own_key);
            let found =
                list.entries.iter().enumerate().find_map(|(index, entry)| Some((index, self.reuse(entry)?)));
            let found = found.map(|(index, found)| (list.entries.remove(index), found).1);
            self.own.push(list);
            if let Some(found) = found {
                return Some(Found {
                    is_worth_storing: found.is_worth_storing || backend == Backend::Remote,
                    ..found
                });
            }
            let portable = self.portable_key();
            for key in portable.iter().flat_map(|key| RecentKeys::others(storage, backend, key, &own_key)) {
                let entries = ResultList::load(storage, backend, key).entries.into_iter();
                for entry in entries {
                    let moved = entry.relocated(&pass.keys.location);
                    let Ok(entry) = moved.map_err(|mismatch| self.mismatches.push(mismatch)) else {
                        continue;
                    };
                    if let Some(found) = self.reuse(&entry) {
                        return Some(Found { is_worth_storing: true, ..found });
                    }
                    self.moved.push(entry);
                }
            }
        }
        None
    }

    /// The entries that [`Self::find`] has tried in vain.
    pub fn earlier(&self) -> Vec<&ResultEntry> {
        self.own.iter().flat_map(|list| &list.entries).chain(&self.moved).collect()
    }

    /// Puts the output in place, and stores the entry again if the next lookup would gain by that.
    pub fn restore(mut self, found: Found) -> io::Result<(ResultEntry, JobResult)> {
        let (Found { entry, reused, is_restamped, is_worth_storing }, Pass { job, context, .. }) =
            (found, self.pass);
        let result = reused.restore(job)?;
        let stored = match is_restamped {
            true => context.save(job, &result, context.stamps(Vec::new())).map(|(cached, _)| cached),
            false => is_worth_storing.then(|| entry.result.clone()),
        };
        if let Some(stored) = stored {
            // Only the local list is written, since the server has no use for this machine's file stats.
            self.own.truncate(1);
            self.add(&ResultEntry { result: stored, ..entry.clone() });
        }
        Ok((entry, result))
    }

    pub fn add(self, entry: &ResultEntry) {
        let (storage, portable) = (self.pass.context.storage, self.portable_key());
        for (list, backend) in self.own.into_iter().zip(BACKENDS) {
            list.add(entry.clone(), storage);
            portable.inspect(|key| RecentKeys::add(storage, backend, key, &self.own_key));
        }
    }

    fn reuse(&mut self, entry: &ResultEntry) -> Option<Found> {
        let pass = self.pass;
        // The check works on a copy, since one that fails half-way leaves file stats of two different moments.
        let mut manifest = entry.manifest.clone()?;
        let Checked { bytes_read, checksums: (old, new) } =
            manifest.check(&pass.context.hasher).map_err(|mismatch| self.mismatches.push(mismatch)).ok()?;
        let (mut result, is_restamped) = (entry.result.clone(), !old.is_empty());
        result.stamps.checksums = old;
        let reused = pass.context.reuse(pass.job, &result, &pass.context.stamps(new))?;
        let entry = ResultEntry { manifest: Some(manifest), ..entry.clone() };
        Some(Found { entry, reused, is_restamped, is_worth_storing: bytes_read > REFRESH_AFTER })
    }
}
