//! The part of a compilation unit's ID that comes from its sources.
//!
//! Two objects in one link need different IDs, and one object needs the same ID in every directory. Where two commands
//! differ only in their directories, nothing but the sources can tell which of these is wanted.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet, VecDeque},
    fs,
    path::{Path, PathBuf},
};

use crate::{objfile::stamps, source_text::code::Code, sys::host::file_id};

/// This stands for the ID in a plan until its sources have been read.
pub const PENDING: &str = "-cuid=pending";
/// The nearest files count, up to this many.
const MAX_FILES: usize = 1000;
const MAX_FILE_SIZE: u64 = 1 << 30;

/// What a command says about its ID. A whole hit in the cache has no need to read the sources for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    /// Covers the flags and the output's name, and no directory.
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
        while let Some(path) = unread.pop_front().filter(|_| id.files.len() < MAX_FILES) {
            let (dir, name) = (path.parent().unwrap_or(&path), path.file_name().unwrap_or_default());
            let is_source = path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_SIZE);
            if !is_source || !seen.insert((file_id(dir.join(".")), name.to_owned())) {
                continue;
            }
            let Ok(code) = fs::read(&path).map(Code::read) else { continue };
            // An absolute name is in the code already.
            for name in code.included_names().flatten().filter(|name| name.is_relative()) {
                let dirs = [dir].into_iter().chain(self.search_dirs.iter().map(PathBuf::as_path));
                unread.extend(dirs.map(|dir| dir.join(name)).filter(|path| tried.insert(path.clone())));
                id.names.insert(Path::to_owned(name));
            }
            contents.insert([name.as_encoded_bytes(), &code.digest].concat());
            id.files.insert(path, code.digest);
        }
        let mut hasher = blake3::Hasher::new_keyed(&self.command);
        contents.iter().for_each(|content| _ = hasher.update(content));
        // The cache can exchange the hashes of two IDs in an object only if they have the same length.
        while stamps::unit_hash(id.text.as_bytes()).is_none() || id.text.is_empty() {
            id.text = hasher.update(b"\0").finalize().to_hex()[..16].to_owned();
        }
        id
    }
}
