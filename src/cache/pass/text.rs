//! The preprocessed tier.

use std::collections::HashSet;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::clang::{Pass, Preprocessed};
use crate::{
    cache::{
        context::{CachedResult, Reused},
        key::{self, Digest},
        location::{Location, Provenance},
    },
    source_text::words::{directive, directives, split_word, words},
};

#[derive(Serialize, Deserialize)]
pub struct TextEntry {
    pub result: CachedResult,
    pub provenance: Provenance,
}

pub fn look_up(pass: &Pass, key: &Digest) -> Option<Reused> {
    let (TextEntry { mut result, mut provenance }, _) = pass.context.storage.get(key)?;
    result.stderr = provenance.move_to(&pass.keys.location).ok()?.diagnostics(&result.stderr).ok()?;
    pass.context.reuse(pass.job, &result, &pass.context.stamps(Vec::new()))
}

/// Returns `None` if the text does not show all that the compile would do, or if an input has changed.
pub fn key(pass: &Pass, preprocessed: &Preprocessed) -> Option<Digest> {
    let includes = pass.read(&preprocessed.includes).filter(|_| !preprocessed.has_diagnostics)?;
    let text = digest(&preprocessed.text, &includes.texts(), &pass.keys.location)?;
    Some(includes.add_to(pass.keys.portable.clone().bytes(text), pass.shows_comments()).finish())
}

/// `text` is from `-E -dD`. The definition of a macro that no source mentions is left out, so that it may change.
/// The others stay, because some warnings depend on how a macro is defined and not only on what it expands to.
fn digest(text: &[u8], sources: &[&[u8]], location: &Location) -> Option<Digest> {
    let defined =
        |line| directive(line).filter(|(name, _)| *name == b"define").map(|(_, rest)| split_word(rest).0);
    let mut unused: HashSet<_> = text.lines().filter_map(defined).collect();
    // The compiler expands the macros in a pragma such as `unroll COUNT`, but `-E` prints it as it is. Nor does
    // `-E` print `pop_macro`, so the text cannot tell which definition is in force there.
    let pragmas = directives(text).filter(|(name, _)| *name == b"pragma");
    if pragmas.flat_map(|(_, rest)| words(rest)).any(|word| unused.contains(word) || word == b"__COUNTER__") {
        return None;
    }
    for line in sources.iter().flat_map(|source| source.lines()) {
        let definition =
            directive(line).filter(|(name, _)| *name == b"define").map(|(_, rest)| split_word(rest).1);
        words(definition.unwrap_or(line)).for_each(|word| _ = unused.remove(word));
    }
    let mut covered = Vec::with_capacity(text.len());
    for line in text.lines_with_terminator() {
        match directive(line) {
            Some((b"define", rest)) if unused.contains(split_word(rest).0) => covered.push(b'\n'),
            // A line marker is `# LINE "FILE" FLAGS`.
            Some((number @ [b'0'..=b'9', ..], [b'"', rest @ ..])) => {
                covered.extend([b"#", number, b"\"", &location.portable_name(rest)].concat());
            }
            _ => covered.extend_from_slice(line),
        }
    }
    Some(key::digest(&covered))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_counts_only_if_something_mentions_it() {
        let digests = |rest: &str| {
            [2, 4]
                .map(|count| format!("#define COUNT {count}\n{rest}\n"))
                .map(|text| digest(text.as_bytes(), &[text.as_bytes()], &Location::new("/".as_ref())))
        };
        assert!(matches!(digests("#pragma unroll"), [Some(old), Some(new)] if old == new));
        assert!(matches!(digests("#define TWICE (2 * COUNT)"), [Some(old), Some(new)] if old != new));
        assert_eq!(digests("#pragma unroll(COUNT)"), [None, None]);
    }
}
