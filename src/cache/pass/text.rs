//! The key of the preprocessed tier.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::clang::{Pass, Preprocessed};
use crate::{
    cache::key::{self, Digest},
    source_text::words::{directive, directives, split_word, words},
};

/// Returns `None` if the text does not show all that the compile would do, or if an input has changed.
pub fn key(pass: &Pass, preprocessed: &Preprocessed) -> Option<Digest> {
    let includes = pass.read(&preprocessed.includes).filter(|_| !preprocessed.has_diagnostics)?;
    let text = digest(&preprocessed.text, includes.sources().map(|source| &source.text[..]))?;
    Some(includes.add_to(pass.key.clone().bytes(text), pass.is_exact).finish())
}

/// `text` is from `-E -dD`. The definition of a macro that no source mentions is left out, so that it may change.
/// The others stay, because some warnings depend on how a macro is defined and not only on what it expands to.
fn digest<'a>(text: &[u8], sources: impl Iterator<Item = &'a [u8]>) -> Option<Digest> {
    let defined =
        |line| directive(line).filter(|(name, _)| *name == b"define").map(|(_, rest)| split_word(rest).0);
    let mut unused: HashSet<_> = text.lines().filter_map(defined).collect();
    // The compiler expands the macros in a pragma such as `unroll COUNT`, but `-E` prints it as it is. Nor does
    // `-E` print `pop_macro`, so the text cannot tell which definition is in force there.
    let pragmas = directives(text).filter(|(name, _)| *name == b"pragma");
    if pragmas.flat_map(|(_, rest)| words(rest)).any(|word| unused.contains(word) || word == b"__COUNTER__") {
        return None;
    }
    for line in sources.flat_map(ByteSlice::lines) {
        let definition =
            directive(line).filter(|(name, _)| *name == b"define").map(|(_, rest)| split_word(rest).1);
        words(definition.unwrap_or(line)).for_each(|word| _ = unused.remove(word));
    }
    let is_unused = |line| defined(line).is_some_and(|name| unused.contains(name));
    Some(key::digest(&bstr::concat(
        text.lines_with_terminator().map(|line| if is_unused(line) { b"\n" } else { line }),
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_counts_only_if_something_mentions_it() {
        let digests = |rest: &str| {
            [2, 4]
                .map(|count| format!("#define COUNT {count}\n{rest}\n"))
                .map(|text| digest(text.as_bytes(), [text.as_bytes()].into_iter()))
        };
        assert!(matches!(digests("#pragma unroll"), [Some(old), Some(new)] if old == new));
        assert!(matches!(digests("#define TWICE (2 * COUNT)"), [Some(old), Some(new)] if old != new));
        assert_eq!(digests("#pragma unroll(COUNT)"), [None, None]);
    }
}
