//! The diagnostics of a compile that is ended after its front end. That has given its own, with their present
//! places; the rest come from the compile that had the same IR.

use std::{collections::BTreeMap, ffi::OsStr, os::unix::ffi::OsStrExt};

use crate::cache::{
    bytes::contains,
    diagnostics::{self, messages, plain, summary},
    evidence::Reader,
    key::{Digest, Key},
};

/// The optimiser's and the code generator's. The IR decides what they say, and the source where they point.
const BACK_END_WARNINGS: &[&str] = &["[-Wpass-failed", "[-Wframe-larger-than", "[-Wbackend-plugin"];

/// Covers each file that `stderr` points into, as far as the last line that it names there.
pub fn quoted_sources(stderr: &[u8]) -> Option<Digest> {
    let text = plain(stderr);
    let mut last_lines = BTreeMap::new();
    for (path, line) in diagnostics::positions(&text)? {
        let last = last_lines.entry(path).or_default();
        *last = line.max(*last);
    }
    let (mut key, reader) = (Key::new("quoted"), Reader::default());
    for (path, last) in last_lines {
        let source = reader.content(OsStr::from_bytes(path).as_ref())?;
        key = source.split_inclusive(|byte| *byte == b'\n').take(last).fold(key.bytes(path), Key::bytes);
    }
    Some(key.finish())
}

/// What the compile would print after `so_far`, if that is certain. `quoted` is `quoted_sources` of `earlier`
/// from when it was printed.
pub fn remainder(so_far: &[u8], earlier: &[u8], quoted: Option<Digest>) -> Option<Vec<u8>> {
    if summary(so_far).is_some() {
        return None;
    }
    let count = plain(summary(earlier).unwrap_or_default());
    if messages(so_far) == messages(earlier) {
        let is_whole = so_far.is_empty() == count.is_empty() && earlier.is_empty() == count.is_empty();
        return is_whole.then_some(count);
    }
    let rest = earlier.strip_prefix(so_far)?;
    let is_back_end = |message: &Vec<u8>| BACK_END_WARNINGS.iter().any(|name| contains(message, name));
    (messages(rest).iter().all(is_back_end) && quoted? == quoted_sources(earlier)?).then(|| rest.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_that_the_front_end_no_longer_gives_is_not_replayed() {
        let remainder = |option: &str| {
            let earlier = format!("Cargo.toml:1:1: warning: it is so [{option}]\n1 warning generated.\n");
            remainder(b"", earlier.as_bytes(), quoted_sources(earlier.as_bytes()))
        };
        assert!(remainder("-Wpass-failed=transform-warning").is_some());
        assert_eq!(remainder("-Wunused-function"), None);
    }
}
