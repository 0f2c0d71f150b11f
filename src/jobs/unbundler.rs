//! rocwrap in the place of the old offload driver's bundler, which takes most of the time of a small `-fgpu-rdc` link.
//!
//! The driver runs twice for such a link, and each time unpacks every input twice. Here that is done once.

use std::{
    ffi::{OsStr, OsString},
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
};

use super::job::without_temporary;
use crate::sys::stderr;

pub const NAME: &str = "clang-offload-bundler";

/// `bundler` is the real program's command. Returns `None` if that is to run in this process's place.
pub fn run(words: &[OsString], mut bundler: Command, scratch: &Path) -> Option<ExitStatus> {
    let value = |word: &OsString, option: &str| {
        Some(PathBuf::from(OsStr::from_bytes(word.as_bytes().strip_prefix(option.as_bytes())?)))
    };
    let outputs: Vec<_> = words.iter().filter_map(|word| value(word, "-output=")).collect();
    // Calls are told apart by their arguments, and the name of a temporary file does not say what is in it.
    let reads_temporary =
        words.iter().filter_map(|word| value(word, "-input=")).any(|path| path.starts_with(scratch));
    if !words.contains(&"-unbundle".into()) || reads_temporary || outputs.is_empty() {
        return None;
    }
    let named = bstr::join("\0", words.iter().map(|word| without_temporary(word, scratch).as_bytes()));
    let kept = |index: usize| scratch.join(format!("{}.{index}", blake3::hash(&named)));
    if kept(outputs.len() - 1).exists() {
        let give = |(index, output): (usize, &PathBuf)| {
            _ = fs::remove_file(output);
            fs::hard_link(kept(index), output)
        };
        return outputs.iter().enumerate().try_for_each(give).ok().map(|()| ExitStatus::default());
    }
    let result = bundler.args(words).output().ok()?;
    stderr::write(&result.stderr);
    if result.status.success() && result.stderr.is_empty() {
        let keep = |(index, output): (usize, &PathBuf)| fs::hard_link(output, kept(index));
        _ = outputs.iter().enumerate().try_for_each(keep);
    }
    Some(result.status)
}
