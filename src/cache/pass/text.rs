//! The digest of preprocessed text.

use std::collections::HashSet;

use crate::cache::{
    bytes::{is_word, split_word},
    key::{self, Digest},
};

/// `text` is from `-E -dD`. Definitions are left out, so that an unused one may change, unless a pragma
/// names a macro: `-E` prints `#pragma unroll COUNT` unexpanded, and the compiler expands it.
pub fn digest(text: &[u8]) -> Digest {
    let mut kept = Vec::with_capacity(text.len());
    let (mut macros, mut pragma_words) = (HashSet::new(), HashSet::new());
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        if let Some(definition) = line.strip_prefix(b"#define ") {
            macros.insert(split_word(definition).0);
            kept.push(b'\n');
            continue;
        }
        if let Some(pragma) = line.trim_ascii_start().strip_prefix(b"#pragma") {
            pragma_words.extend(pragma.split(|byte| !is_word(*byte)));
        }
        kept.extend_from_slice(line);
    }
    key::digest(if pragma_words.is_disjoint(&macros) { &kept } else { text })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_counts_only_if_a_pragma_could_use_it() {
        let differs = |pragma: &str| {
            let [old, new] =
                [2, 4].map(|count| digest(format!("#define COUNT {count}\n#pragma {pragma}\n").as_bytes()));
            old != new
        };
        assert!(differs("unroll(COUNT)"));
        assert!(!differs("unroll"));
    }
}
