//! The directories that a command names.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::cache::{key::Key, stored_path::StoredPath};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// The absolute directories in the command, in the order of its arguments and spelt as they are there.
    pub anchors: Vec<StoredPath>,
    pub working_dir: StoredPath,
}

impl Location {
    pub fn new(working_dir: &Path) -> Self {
        Self { anchors: Vec::new(), working_dir: StoredPath::new(working_dir) }
    }

    /// Takes the anchor out of a directory's path, and returns what a portable key has in the path's place. The anchor
    /// ends before the first `..`, `.` or doubled slash, so that it is the same in a path that has been tidied.
    pub fn take_dir(&mut self, path: &OsStr) -> Vec<u8> {
        let path = path.as_bytes();
        let names = path.strip_prefix(b"/").into_iter().flat_map(|names| names.split_str("/"));
        let length =
            names.take_while(|name| !matches!(*name, b"" | b"." | b"..")).map(|name| name.len() + 1).sum();
        if length == 0 {
            return path.to_vec();
        }
        self.anchors.push(StoredPath::new(OsStr::from_bytes(&path[..length])));
        // A NUL marks the anchor's place, since no argument can hold one.
        [b"\0", &path[length..]].concat()
    }

    pub fn take_file(&mut self, path: &OsStr) -> Vec<u8> {
        let (dir, name) = path.as_bytes().split_at(path.as_bytes().rfind_byte(b'/').unwrap_or(0));
        [&self.take_dir(OsStr::from_bytes(dir)), name].concat()
    }

    /// A name for `path` that is the same wherever the anchors are.
    pub fn portable_name(&self, path: &[u8]) -> Vec<u8> {
        match closest(&self.anchors, path) {
            Some((index, rest)) => [format!("\0{index}").as_bytes(), rest].concat(),
            None => path.to_vec(),
        }
    }

    pub fn add_to(&self, key: Key) -> Key {
        key.words(self.anchors.iter().map(|anchor| anchor.as_os_str())).word(self.working_dir.as_os_str())
    }
}

/// The index of the longest anchor that `path` is in, and what follows that anchor.
pub fn closest<'p>(anchors: &[StoredPath], path: &'p [u8]) -> Option<(usize, &'p [u8])> {
    let rests = anchors.iter().map(|anchor| below(anchor, path)).enumerate();
    rests.filter_map(|(index, rest)| Some((index, rest?))).min_by_key(|(_, rest)| rest.len())
}

/// What follows `anchor` in `path`. That is nothing, or starts with a slash.
pub fn below<'p>(anchor: &StoredPath, path: &'p [u8]) -> Option<&'p [u8]> {
    path.strip_prefix(anchor.bytes()).filter(|rest| matches!(rest, [] | [b'/', ..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_anchor_is_the_plain_start_of_an_absolute_path() {
        let mut location = Location::new("/".as_ref());
        let rests = ["/a/b/", "/a/c/../d", "/", "inc"].map(|dir| location.take_dir(dir.as_ref()));
        assert_eq!(rests, [&b"\0/"[..], b"\0/../d", b"/", b"inc"]);
        assert_eq!(location.take_file("/a/k.hip".as_ref()), b"\0/k.hip");
        assert_eq!(location.anchors, ["/a/b", "/a/c", "/a"].map(StoredPath::new));
        assert_eq!(location.portable_name(b"/a/b/x.h"), b"\x000/x.h");
        assert_eq!(location.portable_name(b"/a/bb/x.h"), b"\x002/bb/x.h");
    }
}
