//! Identifiers and white space in C++ text, which need not be UTF-8.

use std::collections::HashMap;

use memchr::{memchr, memchr_iter, memmem};

/// Stands for a byte of a comment, so that every token keeps its column.
pub const COMMENT: u8 = 1;
/// Stands for a line break inside a comment, which does not end a directive.
pub const COMMENT_BREAK: u8 = 2;

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | 0x0b | 0x0c | COMMENT | COMMENT_BREAK)
}

pub fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_blank(**byte)).count()..]
}

/// The identifier that `text` starts with, and the rest.
pub fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| is_word(**byte)).count())
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_word(*byte)).filter(|word| !word.is_empty())
}

/// Each identifier that contains `part`, as the text before it, the identifier, and the text after it.
pub fn words_with<'a>(text: &'a [u8], part: &'a [u8]) -> impl Iterator<Item = [&'a [u8]; 3]> {
    memmem::find_iter(text, part).map(|at| {
        let start = text[..at].iter().rposition(|byte| !is_word(*byte)).map_or(0, |end| end + 1);
        let (word, after) = split_word(&text[start..]);
        [&text[..start], word, after]
    })
}

/// Maps each macro's name to its definitions, each without the name.
pub fn definitions<'a>(texts: &[&'a [u8]]) -> HashMap<&'a [u8], Vec<&'a [u8]>> {
    let mut definitions = HashMap::<_, Vec<_>>::new();
    for (_, rest) in texts.iter().flat_map(|text| directives(text)).filter(|(name, _)| *name == b"define") {
        let (name, definition) = split_word(rest);
        definitions.entry(name).or_default().push(definition);
    }
    definitions
}

/// Returns the name and the rest of each directive in the text.
pub fn directives(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    memchr_iter(b'#', text).filter_map(|at| {
        text[..at].iter().rfind(|byte| !is_blank(**byte)).is_none_or(|byte| *byte == b'\n').then_some(())?;
        directive(&text[at..memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length)])
    })
}

/// The name of the directive on this line, and what follows the name.
pub fn directive(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = split_word(skip_blanks(skip_blanks(line).strip_prefix(b"#")?));
    Some((name, skip_blanks(rest)))
}

/// Whether the text has a `#line` directive, or a line marker such as `# 12 "file"`.
pub fn renumbers_lines(text: &[u8]) -> bool {
    directives(text).any(|(name, _)| matches!(name, b"line" | [b'0'..=b'9', ..]))
}
