//! Cautious rules for the options that no table here lists.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use bstr::ByteSlice;

use crate::{cmdline::args, jobs::Bypass};

/// Words in the names of LLVM's options that print or save something.
const REPORTS: &[&str] = &[
    "-print",
    "-debug-only",
    "-debug-pass",
    "stats",
    "time-pass",
    "time-trace",
    "dump",
    "dot-",
    "view-",
    "-output",
    "remarks-file",
    "save-temps",
    "emit-llvm",
    "emit-asm",
    "obj-path",
    "dwo_dir",
    "verbose",
];

/// Whether `word` is one of the patterns, or starts as one that ends in `*`.
pub fn matches(word: &[u8], patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| args::matches(word, pattern))
}

/// Refuses a word of an unknown option if it could name a file.
pub fn check_for_file(word: &[u8]) -> Result<(), Bypass> {
    let value = word.rsplit_str("=").next().unwrap_or(word);
    let may_name_file = word.contains(&b'/') && word != b"/dev/null"
        || value.starts_with(b"@")
        || !value.starts_with(b"-") && Path::new(OsStr::from_bytes(value)).is_file();
    if may_name_file { Err(Bypass::HiddenInput) } else { Ok(()) }
}

/// Checks an option that goes to LLVM's optimiser or code generator.
pub fn check_llvm(word: &[u8]) -> Result<(), Bypass> {
    if REPORTS.iter().any(|report| word.contains_str(report)) {
        Err(Bypass::SideOutput)
    } else {
        check_for_file(word)
    }
}
