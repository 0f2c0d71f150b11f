//! The part of a compilation unit's ID that comes from its sources.
//!
//! Two objects in one link need different IDs, and one object needs the same ID in every directory. If two
//! commands differ only in their directories, only the sources' content tells whether they build the same object.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque},
    ffi::OsString,
    fs,
    path::{Component, Path, PathBuf},
};

use crate::{objfile::stamps, source_text::code::Code, sys::host::file_id};

/// This stands for the ID in a plan until its sources have been read.
pub const PENDING: &str = "-cuid=pending";
/// At most this many files are read. Those with the shortest chain of includes come first.
const MAX_FILES: usize = 1000;
const MAX_FILE_SIZE: u64 = 1 << 30;

/// Maps a file name to the search directories that hold it. The names are in lower case, since a file system may
/// ignore case.
type DirsByEntry<'a> = HashMap<OsString, Vec<&'a Path>>;

/// The inputs of an ID that the command line gives. They are kept apart from the ID itself, so that a cache hit
/// for the whole command need not read the sources.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    /// A digest of the flags and the output's name, without any directory.
    pub command: [u8; 32],
    /// The source and the forced headers.
    pub sources: Vec<PathBuf>,
    pub search_dirs: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UnitId {
    pub text: String,
    /// Each file that was read, with the digest of its code.
    pub files: BTreeMap<PathBuf, [u8; 32]>,
    /// The names that were looked for, beside each of those files and in the search directories.
    pub names: BTreeSet<PathBuf>,
}

impl Recipe {
    /// Follows every `#include` to every file that it could mean, so no macro has to be known.
    pub fn read_sources(&self) -> UnitId {
        let (mut id, mut unread) = (UnitId::default(), VecDeque::from(self.sources.clone()));
        let (mut tried, mut seen, mut contents) = (HashSet::new(), HashSet::new(), BTreeSet::new());
        let index = OnceCell::new();
        while let Some(path) = unread.pop_front().filter(|_| id.files.len() < MAX_FILES) {
            let (dir, name) = (path.parent().unwrap_or(&path), path.file_name().unwrap_or_default());
            let is_source = path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_SIZE);
            if !is_source || !seen.insert((file_id(dir.join(".")), name.to_owned())) {
                continue;
            }
            let Ok(code) = fs::read(&path).map(Code::read) else { continue };
            // A header that is included by an absolute path is not read: that path is part of the code's digest,
            // and identifies it.
            for name in code.included_names().flatten().filter(|name| name.is_relative()) {
                let is_new = id.names.insert(Path::to_owned(name));
                let searched = is_new.then(|| self.dirs_that_may_have(name, &index)).into_iter().flatten();
                let paths = [dir].into_iter().chain(searched).map(|dir| dir.join(name));
                unread.extend(paths.filter(|path| tried.insert(path.clone())));
            }
            contents.insert([name.as_encoded_bytes(), &code.digest].concat());
            id.files.insert(path, code.digest);
        }
        let mut hasher = blake3::Hasher::new_keyed(&self.command);
        contents.iter().for_each(|content| _ = hasher.update(content));
        // Clang puts a hash of the ID into symbol names, and the cache can replace that hash only by one of the
        // same length. So IDs are drawn until one has a hash of full length.
        while stamps::unit_hash(id.text.as_bytes()).is_none() || id.text.is_empty() {
            id.text = hasher.update(b"\0").finalize().to_hex()[..16].to_owned();
        }
        id
    }

    /// Returns the search directories that hold the first component of `name`. Each directory is listed once,
    /// since trying every name in every directory would take far more system calls.
    fn dirs_that_may_have<'a>(&'a self, name: &Path, index: &OnceCell<DirsByEntry<'a>>) -> Vec<&'a Path> {
        let dirs = || self.search_dirs.iter().map(PathBuf::as_path);
        let Some(Component::Normal(first)) = name.components().next() else { return dirs().collect() };
        let index = index.get_or_init(|| {
            let mut index = DirsByEntry::new();
            for dir in dirs() {
                for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
                    index.entry(entry.file_name().to_ascii_lowercase()).or_default().push(dir);
                }
            }
            index
        });
        index.get(&first.to_ascii_lowercase()).cloned().unwrap_or_default()
    }
}
