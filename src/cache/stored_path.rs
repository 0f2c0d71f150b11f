//! A path inside an entry. It exists because serde reads an `OsString` byte by byte, and a hit reads thousands.

use std::{ffi::OsStr, fmt, ops::Deref, os::unix::ffi::OsStrExt, path::Path};

use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StoredPath(#[serde(with = "serde_bytes")] Vec<u8>);

impl StoredPath {
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self(path.as_ref().as_os_str().as_bytes().to_vec())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The directory with its closing slash, and the name.
    pub fn split(&self) -> (&[u8], &[u8]) {
        self.0.split_at(self.0.iter().rposition(|byte| *byte == b'/').map_or(0, |at| at + 1))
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

/// Stores a `Vec<OsString>` in the same quick way, through `#[serde(with)]`.
pub mod list {
    use std::{ffi::OsString, os::unix::ffi::OsStringExt};

    use serde::{Deserialize, Deserializer, Serializer};

    use super::StoredPath;

    pub fn serialize<S: Serializer>(paths: &[OsString], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().map(StoredPath::new))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<OsString>, D::Error> {
        Ok(Vec::<StoredPath>::deserialize(deserializer)?
            .into_iter()
            .map(|path| OsString::from_vec(path.0))
            .collect())
    }
}
