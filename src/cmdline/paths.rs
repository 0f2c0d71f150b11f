//! The driver's options that name a place in the user's tree.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

use bstr::ByteSlice;

pub const SEARCH_DIRS: &[&str] = &["-I", "-iquote", "-isystem", "-idirafter"];
pub const FORCED_HEADERS: &[&str] = &["-include", "-imacros"];
pub const PREFIX_MAPS: &[&str] = &["-ffile-prefix-map=", "-fdebug-prefix-map=", "-fmacro-prefix-map="];

/// The two sides of a prefix map's `OLD=NEW`.
pub fn split_map(value: &OsStr) -> Option<(&OsStr, &OsStr)> {
    let (old, new) = value.as_bytes().split_once_str("=")?;
    Some((OsStr::from_bytes(old), OsStr::from_bytes(new)))
}
