//! Reads each file at most once for all of a command's jobs.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::{Arc, Mutex},
};

use super::reader::BoundedReader;
use crate::{
    cache::{
        key::{Digest, Key},
        scan::Source,
        storage::{Backend, Storage},
    },
    objfile::stamps::{self, Checksum},
    sys::file_stat::{FileStat, Moment},
};

/// The digest of a file above this size, such as libLLVM, is kept in the cache.
const LARGE: u64 = 1 << 20;

pub struct FileHasher<'a> {
    storage: &'a Storage<'a>,
    /// A result is stored only if every file that went into it was last changed before this moment.
    start: Moment,
    reader: BoundedReader,
    digests: Mutex<HashMap<FileStat, Digest>>,
    sources: Mutex<HashMap<FileStat, Arc<Source>>>,
    checksums: Mutex<HashMap<FileStat, Checksum>>,
}

impl<'a> FileHasher<'a> {
    pub fn new(storage: &'a Storage<'a>, start: Moment) -> Self {
        Self {
            storage,
            start,
            reader: BoundedReader::default(),
            digests: Mutex::default(),
            sources: Mutex::default(),
            checksums: Mutex::default(),
        }
    }

    /// Returns the stat if it is old enough to stand for the file's content.
    pub fn trusted(&self, stat: FileStat) -> Option<FileStat> {
        stat.predates(self.start).then_some(stat)
    }

    pub fn digest(&self, path: &Path) -> Option<(FileStat, Digest)> {
        self.remembered(path, &self.digests, |stat| {
            let hash = || self.reader.digest(path);
            if stat.size < LARGE || self.trusted(stat).is_none() {
                return hash();
            }
            let key = Key::new("file").word(path).bytes(postcard::to_stdvec(&stat).ok()?).finish();
            self.storage.get_from(Backend::Local, &key).map(|(digest, _)| digest).or_else(|| {
                let digest = hash().filter(|_| FileStat::of(path) == Some(stat))?;
                self.storage.put_in(Backend::Local, &key, &digest, &[]);
                Some(digest)
            })
        })
    }

    pub fn source(&self, path: &Path) -> Option<(FileStat, Arc<Source>)> {
        self.remembered(path, &self.sources, |_| Some(Arc::new(Source::new(self.reader.content(path)?))))
    }

    /// The checksum that debug information has for the file, provided that the file's stat is still `expected`.
    pub fn checksum(&self, path: &Path, expected: FileStat) -> Option<Checksum> {
        let read = |_| Some(stamps::checksum(&self.reader.content(path)?));
        self.remembered(path, &self.checksums, read).filter(|(stat, _)| *stat == expected).map(|(_, it)| it)
    }

    fn remembered<T: Clone>(
        &self,
        path: &Path,
        memory: &Mutex<HashMap<FileStat, T>>,
        read: impl FnOnce(FileStat) -> Option<T>,
    ) -> Option<(FileStat, T)> {
        // Reading a pipe would take the text from the compiler.
        let stat = FileStat::of(path).filter(FileStat::is_file)?;
        if let Some(known) = memory.lock().unwrap().get(&stat) {
            return Some((stat, known.clone()));
        }
        let value = read(stat).filter(|_| FileStat::of(path) == Some(stat))?;
        if self.trusted(stat).is_some() {
            memory.lock().unwrap().insert(stat, value.clone());
        }
        Some((stat, value))
    }

    /// Whether these paths have led to the same files since the compile began: no link on the way is new, and
    /// no directory has been moved into place.
    pub fn routes_are_unchanged<'p>(&self, paths: impl IntoIterator<Item = &'p Path>) -> bool {
        let steps: HashSet<_> = paths.into_iter().flat_map(Path::ancestors).collect();
        steps.into_iter().filter(|step| step.file_name().is_some()).all(|step| {
            FileStat::of_entry(step).is_some_and(|stat| stat.predates(self.start) || stat.is_unmoved_dir())
        })
    }
}
