//! Tells options that only shape a job's output from those that read or write further files.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use memchr::memmem;

use super::before_temporary;
use crate::cache::{
    bytes::contains,
    counter::{self, Counter},
};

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

/// The triple starts with `amdgcn`, or from clang 24 on with a name such as `amdgpu10.30`.
const TRIPLE_END: &[u8] = b"-amd-amdhsa=";

const LINK_OPTIONS: &[&str] = &[
    "-flavor",
    "-m",
    "-o",
    "-r",
    "-shared",
    "--no-undefined",
    "--whole-archive",
    "--no-whole-archive",
    "--gc-sections",
    "--compress-debug-sections=*",
    "-mllvm*",
    "--mllvm*",
    "-plugin-opt=*",
    "--plugin-opt=*",
    "--lto-*",
    "--should-extract=*",
    "--device-compiler=*",
    "--host-triple=*",
    "--emit-fatbin-only",
    "--compress",
    "--compression-level=*",
    "--wrapper-jobs=*",
    "--offload-opt=*",
    "--opt-level=*",
    "--device-debug",
    "--no-canonical-prefixes",
];

/// Whether `word` is one of the patterns, or starts as one that ends in `*`.
pub fn matches(word: &[u8], patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| crate::cmdline::args::matches(word, pattern))
}

/// Refuses a word of an unknown option if it could name a file.
pub fn check_for_file(word: &[u8]) -> Result<(), Counter> {
    let value = word.rsplit(|byte| *byte == b'=').next().unwrap_or(word);
    let may_name_file = word.contains(&b'/') && word != b"/dev/null"
        || !value.starts_with(b"-") && Path::new(OsStr::from_bytes(value)).is_file();
    if may_name_file { Err(counter::HIDDEN_INPUT) } else { Ok(()) }
}

/// Checks an option that goes to LLVM's optimiser or code generator.
pub fn check_llvm(word: &[u8]) -> Result<(), Counter> {
    if REPORTS.iter().any(|report| contains(word, report)) {
        Err(counter::SIDE_OUTPUT)
    } else {
        check_for_file(word)
    }
}

pub fn check_link<'a>(words: impl Iterator<Item = &'a OsStr>, scratch: &Path) -> Result<(), Counter> {
    let mut previous: &[u8] = b"";
    for word in words.filter(|word| before_temporary(word, scratch).is_none()).map(OsStr::as_bytes) {
        // The linker wrapper passes on `--device-linker=[TRIPLE=]OPTION`.
        let option = word.strip_prefix(b"--device-linker=").unwrap_or(word);
        let after_triple = memmem::find(option, TRIPLE_END).filter(|_| option.starts_with(b"amdg"));
        let option = after_triple.map_or(option, |at| &option[at + TRIPLE_END.len()..]);
        let is_toolchain = word.starts_with(b"--linker-path=")
            || ["--rocm-path=", "--hip-path="].iter().any(|flag| contains(word, flag));
        if !is_toolchain {
            if !matches(option, LINK_OPTIONS) && !matches(previous, &["-flavor", "-m", "-mllvm"]) {
                return Err(counter::HIDDEN_INPUT);
            }
            check_llvm(word)?;
        }
        previous = option;
    }
    Ok(())
}
