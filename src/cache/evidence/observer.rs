//! Reads each file at most once for all of a command's jobs.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::{Arc, Mutex},
};

use super::{
    Reader,
    stamp::{Moment, Stamp},
};
use crate::cache::{
    key::{Digest, Key},
    scan::Source,
    store::{Place, Store},
};

/// The digest of a file above this size, such as libLLVM, is kept in the store.
const LARGE: u64 = 1 << 20;

pub struct Observer<'a> {
    store: &'a Store<'a>,
    /// A result is stored only if all that went into it predates this.
    pub start: Moment,
    reader: Reader,
    digests: Mutex<HashMap<Stamp, Digest>>,
    sources: Mutex<HashMap<Stamp, Arc<Source>>>,
}

impl<'a> Observer<'a> {
    pub fn starting_now(store: &'a Store<'a>) -> Self {
        Self {
            store,
            start: Moment::now(),
            reader: Reader::default(),
            digests: Mutex::default(),
            sources: Mutex::default(),
        }
    }

    /// The stamp, if it can stand for the content.
    pub fn trusted(&self, stamp: Stamp) -> Option<Stamp> {
        stamp.predates(self.start).then_some(stamp)
    }

    pub fn digest(&self, path: &Path) -> Option<(Stamp, Digest)> {
        self.remembered(path, &self.digests, |stamp| {
            let hash = || self.reader.digest(path);
            if stamp.size < LARGE || self.trusted(stamp).is_none() {
                return hash();
            }
            let key = Key::new("file").word(path).bytes(postcard::to_stdvec(&stamp).ok()?).finish();
            self.store.get_from(Place::Local, &key).map(|(digest, _)| digest).or_else(|| {
                let digest = hash().filter(|_| Stamp::of(path) == Some(stamp))?;
                self.store.put_in(Place::Local, &key, &digest, &[]);
                Some(digest)
            })
        })
    }

    pub fn source(&self, path: &Path) -> Option<(Stamp, Arc<Source>)> {
        self.remembered(path, &self.sources, |_| Some(Arc::new(Source::new(self.reader.content(path)?))))
    }

    fn remembered<T: Clone>(
        &self,
        path: &Path,
        memory: &Mutex<HashMap<Stamp, T>>,
        read: impl FnOnce(Stamp) -> Option<T>,
    ) -> Option<(Stamp, T)> {
        // Reading a pipe would take the text from the compiler.
        let stamp = Stamp::of(path).filter(Stamp::is_file)?;
        if let Some(known) = memory.lock().unwrap().get(&stamp) {
            return Some((stamp, known.clone()));
        }
        let value = read(stamp).filter(|_| Stamp::of(path) == Some(stamp))?;
        if self.trusted(stamp).is_some() {
            memory.lock().unwrap().insert(stamp, value.clone());
        }
        Some((stamp, value))
    }

    /// Whether these paths have led to the same files since the start: no link on the way is new, and
    /// no directory has been moved into place.
    pub fn routes_are_unchanged<'p>(&self, paths: impl IntoIterator<Item = &'p Path>) -> bool {
        let steps: HashSet<_> = paths.into_iter().flat_map(Path::ancestors).collect();
        steps.into_iter().filter(|step| step.file_name().is_some()).all(|step| {
            Stamp::of_entry(step).is_some_and(|stamp| stamp.predates(self.start) || stamp.is_unmoved_dir())
        })
    }
}
