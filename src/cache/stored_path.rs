//! A path inside an entry. It exists because serde reads an `OsString` byte by byte, and a hit reads thousands.

use std::{ffi::OsStr, fmt, ops::Deref, os::unix::ffi::OsStrExt, path::Path};

use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StoredPath(#[serde(with = "serde_bytes")] Vec<u8>);

impl StoredPath {
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self(path.as_ref().as_os_str().as_bytes().to_vec())
    }
}

impl Deref for StoredPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        OsStr::from_bytes(&self.0).as_ref()
    }
}

impl AsRef<Path> for StoredPath {
    fn as_ref(&self) -> &Path {
        self
    }
}

impl fmt::Debug for StoredPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}
