//! Digests, and the keys that entries are filed under.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

use crate::jobs::hash_field;

/// The format of the entries. It has to change with the layout of any stored type, which the test in `formats`
/// checks, and whenever a key is found to cover too little.
pub const VERSION: &str = "rocwrap8";

pub type Digest = [u8; 32];

pub fn digest(bytes: &[u8]) -> Digest {
    blake3::hash(bytes).into()
}

pub fn hex(digest: &Digest) -> String {
    blake3::Hash::from(*digest).to_string()
}

/// A hash of fields, each with its length, so that two lists of fields never run together.
#[derive(Clone)]
pub struct Key(pub blake3::Hasher);

impl Key {
    /// Every key covers the format's version, so releases share their entries until that changes.
    pub fn new(kind: &str) -> Self {
        Self(blake3::Hasher::new()).bytes(VERSION).bytes(kind)
    }

    pub fn bytes(mut self, field: impl AsRef<[u8]>) -> Self {
        hash_field(&mut self.0, field.as_ref());
        self
    }

    pub fn word(self, word: impl AsRef<OsStr>) -> Self {
        self.bytes(word.as_ref().as_bytes())
    }

    pub fn words<W: AsRef<OsStr>>(self, words: impl IntoIterator<Item = W>) -> Self {
        let mut key = words.into_iter().fold(self, Self::word);
        // No field has this length, so it marks the end of the list.
        key.0.update(&u64::MAX.to_le_bytes());
        key
    }

    pub fn finish(&self) -> Digest {
        self.0.finalize().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moving_a_boundary_changes_the_key() {
        let key = |first: &[&str], second: &[&str]| Key::new("test").words(first).words(second).finish();
        assert_ne!(key(&["ab", "c"], &[]), key(&["a", "bc"], &[]));
        assert_ne!(key(&["a"], &["b"]), key(&["a", "b"], &[]));
    }
}
