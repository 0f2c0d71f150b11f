//! Whether inline assembly reads files, as `.incbin` and `.include` do. No dependency list names those.

use bstr::ByteSlice;

use crate::source_text::comments::{literal, raw_string};
use crate::source_text::words::{directive, is_blank, split_word, words_with};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assembly {
    SelfContained,
    /// Macros or constant expressions make the text, so it cannot be read here.
    Computed,
    ReadsFiles,
}

const QUALIFIERS: [&[u8]; 4] = [b"volatile", b"inline", b"goto", b"const"];

/// Classifies a source as it is written, in which a macro may stand for any part of a statement.
pub fn in_source(text: &[u8]) -> Assembly {
    keywords(text).map(|(_, rest)| as_written(rest)).max().unwrap_or(Assembly::SelfContained)
}

/// Classifies the preprocessor's output. There, a keyword that no statement follows is a word in a string.
pub fn in_preprocessed(text: &[u8]) -> Assembly {
    let code = bstr::concat(text.lines_with_terminator().filter(|line| directive(line).is_none()));
    keywords(&code)
        .filter_map(|(_, rest)| rest.strip_prefix(b"("))
        .map(statement)
        .max()
        .unwrap_or(Assembly::SelfContained)
}

/// What [`keywords`] gives for the statements that are not plain strings.
pub fn computed_statements(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    keywords(text).filter(|(_, rest)| as_written(rest) == Assembly::Computed)
}

fn as_written(after_keyword: &[u8]) -> Assembly {
    after_keyword.strip_prefix(b"(").map_or(Assembly::Computed, statement)
}

/// For each `asm` keyword, the text before it and the text after its qualifiers.
fn keywords(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let is_keyword = |[_, word, after]: &[&[u8]; 3]| {
        // The kernel's headers are in `asm/` and `asm-generic/`.
        matches!(*word, b"asm" | b"__asm" | b"__asm__") && !matches!(after, [b'/' | b'-', ..])
    };
    words_with(text, b"asm").filter(is_keyword).map(|[before, _, mut rest]| {
        loop {
            let (word, after) = split_word(skip_space(rest));
            if !QUALIFIERS.contains(&word.trim_with(|letter| letter == '_')) {
                return (before, skip_space(rest));
            }
            rest = after;
        }
    })
}

/// `rest` follows the statement's opening parenthesis.
fn statement(mut rest: &[u8]) -> Assembly {
    // glibc renames its functions with this macro, whose text is a symbol and is never assembled.
    if split_word(skip_space(rest)).0 == b"__ASMNAME" {
        return Assembly::SelfContained;
    }
    let mut template = Vec::new();
    loop {
        let (start, length) = match skip_space(rest) {
            [b':' | b')', ..] if reads_files(&template) => return Assembly::ReadsFiles,
            [b':' | b')', ..] => return Assembly::SelfContained,
            start @ [b'"', ..] => (start, literal(start)),
            [b'R', start @ ..] if start.starts_with(b"\"") => (start, raw_string(start)),
            _ => return Assembly::Computed,
        };
        let Some(length) = length else { return Assembly::Computed };
        template.extend(start[1..length - 1].to_ascii_lowercase());
        rest = &start[length..];
    }
}

fn reads_files(template: &[u8]) -> bool {
    // An escape such as `\x69` can spell any letter, and `.altmacro` lets the assembler join words unmarked.
    let has_coded_letter =
        template.windows(2).any(|pair| matches!(pair, [b'\\', b'0'..=b'9' | b'x' | b'u' | b'o']));
    // The assembler's macros and the statement's operands can complete a directive, as in `.inc\rest`.
    let has_computed_directive = template.split_str(".").skip(1).map(split_word).any(|(start, rest)| {
        let is_substituted =
            rest.starts_with(b"%") || rest.starts_with(b"\\") && !matches!(rest, [_, b'n' | b't', ..]);
        is_substituted && (b"incbin".starts_with(start) || b"include".starts_with(start))
    });
    has_coded_letter
        || has_computed_directive
        || ["incbin", ".include", ".altmacro"].iter().any(|name| template.contains_str(name))
}

pub fn skip_space(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_blank(**byte) || **byte == b'\n').count()..]
}

#[cfg(test)]
mod tests {
    use super::{Assembly::*, *};

    #[test]
    fn tells_plain_statements_from_those_that_may_read_files() {
        for (text, expected) in [
            (r#"__asm__ __volatile__("v_add %0, 1.0\n\t" "s_nop 0" : "=v"(x));"#, SelfContained),
            ("asm(R\"(\n s_nop 0 // \"\n)\");", SelfContained),
            ("#include <asm/types.h>\nint plasma; options.include = \".incbin\";", SelfContained),
            (r#"int f() __asm__ (__ASMNAME (#alias));"#, SelfContained),
            (r#"asm(".inc" "BIN \"a\"");"#, ReadsFiles),
            (r#"asm(".\x69ncbin \"a\"");"#, ReadsFiles),
            (r#"asm(".macro m d\n.inc\\d \"a\"\n.endm");"#, ReadsFiles),
            (r#"asm("." TEXT(CAT(inc, bin)));"#, Computed),
            ("#define STATEMENT asm volatile\n", Computed),
        ] {
            assert_eq!(in_source(text.as_bytes()), expected, "{text}");
        }
        assert_eq!(
            in_preprocessed(b"#define A asm(B)\nputs(\"no asm here\"); asm(\n# 1 \"a\"\n\"nop\");"),
            SelfContained
        );
    }
}
