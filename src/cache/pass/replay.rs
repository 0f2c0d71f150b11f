//! The diagnostics of a compile that is ended after its front end.
//!
//! The front end has given its own, with their present positions. The back end's come from the earlier compile that
//! had the same IR. The answers here are the same however far the compile has got beyond its front end.

use std::{collections::BTreeMap, ffi::OsStr, os::unix::ffi::OsStrExt};

use bstr::ByteSlice;

use crate::{
    cache::{
        key::{Digest, Key},
        manifest::BoundedReader,
    },
    jobs::{
        colour,
        diagnostics::{self, Message, messages, summary},
    },
};

/// A digest of each file that `stderr` points into, as far as the last line that it names there.
pub fn quoted_sources(stderr: &[u8]) -> Option<Digest> {
    let text = colour::strip(stderr);
    let mut last_lines = BTreeMap::new();
    for (path, line) in diagnostics::positions(&text)? {
        let last = last_lines.entry(path).or_default();
        *last = line.max(*last);
    }
    let (mut digests, reader) = (BTreeMap::new(), BoundedReader::default());
    for (path, last) in last_lines {
        let source = reader.content(OsStr::from_bytes(path).as_ref())?;
        let digest = source.lines_with_terminator().take(last).fold(Key::new("file"), Key::bytes).finish();
        digests.insert(path.as_ptr(), digest);
    }
    // The digests are ordered by where their paths stand in the text, since that order is the same in another
    // directory.
    Some(digests.into_values().fold(Key::new("quoted"), Key::bytes).finish())
}

/// Returns all that the compile would print, if that is certain. `so_far` is what it has printed, and `earlier` what
/// the cached compile printed. `quoted` is what [`quoted_sources`] gave for `earlier` at that time.
pub fn whole(so_far: &[u8], earlier: &[u8], quoted: Option<Digest>) -> Option<Vec<u8>> {
    let (now, then) = (messages(so_far), messages(earlier));
    if !then.iter().any(Message::is_from_back_end) {
        // Only the closing count is still to come, and a part of it may be there already.
        let count = summary(earlier).unwrap_or_default();
        let printed = (0..=count.len()).rev().find(|length| so_far.ends_with(&count[..*length]))?;
        let is_same = now == then && so_far.is_empty() == earlier.is_empty();
        return is_same.then(|| [so_far, &count[printed..]].concat());
    }
    let is_rest_from_back_end = then.get(now.len()..)?.iter().all(Message::is_from_back_end);
    (earlier.starts_with(so_far) && is_rest_from_back_end && quoted? == quoted_sources(earlier)?)
        .then(|| earlier.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRONT: &str = "Cargo.toml:1:1: warning: it is unused [-Wunused-function]\n    1 | [package]\n";
    const BACK: &str = "Cargo.toml:2:1: warning: it is rolled [-Wpass-failed=transform-warning]\n";

    /// The answer for each moment from the end of the front end's diagnostics to the end of the compile.
    fn answers(front: &str, rest: &str, earlier: &str) -> Vec<Option<String>> {
        let (all, quoted) = (format!("{front}{rest}"), quoted_sources(earlier.as_bytes()));
        let at = |end| whole(&all.as_bytes()[..end], earlier.as_bytes(), quoted);
        let mut answers: Vec<_> =
            (front.len()..=all.len()).map(|end| Some(String::from_utf8(at(end)?).unwrap())).collect();
        answers.dedup();
        answers
    }

    #[test]
    fn the_answer_does_not_depend_on_how_far_the_compile_has_got() {
        let (one, two) = ("1 warning generated.\n", "2 warnings generated.\n");
        let (moved, both) = (FRONT.replace(":1:1", ":9:1"), format!("{FRONT}{BACK}{two}"));
        assert_eq!(answers(&moved, one, &format!("{FRONT}{one}")), [Some(format!("{moved}{one}"))]);
        assert_eq!(answers(FRONT, &format!("{BACK}{two}"), &both), [Some(both.clone())]);
        assert_eq!(answers(&moved, &format!("{BACK}{two}"), &both), [None]);
        assert_eq!(answers("", &format!("{BACK}{one}"), &both), [None]);
        assert_eq!(answers("", "", &format!("{FRONT}{one}")), [None]);
        assert_eq!(answers(FRONT, one, ""), [None]);
    }
}
