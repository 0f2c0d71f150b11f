//! Reads a C++ source into digests that ignore its comments, and text that is quick to search.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use bstr::ByteSlice;
use memchr::{memchr, memchr_iter};

use super::{
    comments::{self, Blanked},
    words::{COMMENT, COMMENT_BREAK, is_blank, is_word, skip_blanks, split_word},
};

type Digest = [u8; 32];

pub struct Code {
    /// A digest of every token with its line and column. No comment changes it.
    pub digest: Digest,
    /// Like `digest`, but without the directives.
    pub outside_directives: Digest,
    /// A digest of the directives alone, which does not depend on their line numbers.
    pub directives: Digest,
    /// The text with its continued lines joined. Each comment is one blank, if comments could be told from code.
    pub text: Vec<u8>,
}

impl Code {
    pub fn read(bytes: Vec<u8>) -> Self {
        let ([digest, outside_directives, directives], text) = match comments::blank(&bytes) {
            Some(blanked) => (digests(&blanked), blanked.code),
            None => ([digest(&bytes); 3], bytes),
        };
        Self { digest, outside_directives, directives, text: shorten_comments(&join_lines(&text)) }
    }

    /// Returns the name in each `#include`, whether or not its branch is taken. An item is `None` where a macro
    /// gives the name or a comment hides it.
    pub fn included_names(&self) -> impl Iterator<Item = Option<&Path>> {
        memchr_iter(b'#', &self.text).filter_map(|at| {
            let (directive, rest) = split_word(skip_blanks(&self.text[at + 1..]));
            let is_include = matches!(directive, b"include" | b"include_next" | b"import");
            let (name, end) = match skip_blanks(rest) {
                [b'/', b'*', ..] if is_include || directive.is_empty() => return Some(None),
                _ if !is_include => return None,
                [b'"', name @ ..] => (name, b'"'),
                [b'<', name @ ..] => (name, b'>'),
                [first, ..] if is_word(*first) => return Some(None),
                _ => return None,
            };
            Some(memchr(end, name).map(|length| Path::new(OsStr::from_bytes(&name[..length]))))
        })
    }
}

fn digest(bytes: &[u8]) -> Digest {
    blake3::hash(bytes).into()
}

/// The digests of the code, of its part outside directives, and of its directives.
fn digests(Blanked { code, has_raw_lines }: &Blanked) -> [Digest; 3] {
    let (mut outside, mut directives, mut directive_places) =
        (Vec::with_capacity(code.len()), Vec::new(), Vec::new());
    let (mut start, mut in_directive, mut starts_line) = (0, false, true);
    for end in memchr::memchr2_iter(b'\n', COMMENT_BREAK, code).chain([code.len()]) {
        let line = &code[start..end];
        let trimmed = &line[..line.iter().rposition(|byte| !is_blank(*byte)).map_or(0, |last| last + 1)];
        let is_continued = trimmed.ends_with(b"\\");
        let has_comment = line[trimmed.len()..].contains(&COMMENT);

        // Inside a raw string, a `#` starts no directive, and the white space that ends a line is data.
        in_directive |= !has_raw_lines && starts_line && skip_blanks(line).starts_with(b"#");
        let kept = if is_continued || *has_raw_lines && !has_comment { line } else { trimmed };
        if in_directive {
            directives.extend(kept.iter().chain(code.get(end)));
            directive_places.extend((outside.len() as u64).to_le_bytes());
        } else {
            outside.extend_from_slice(kept);
        }
        outside.extend(code.get(end));
        // After a backslash, or a line break in a comment, the same line goes on.
        starts_line = !is_continued && code.get(end) != Some(&COMMENT_BREAK);
        in_directive &= !starts_line;
        start = end + 1;
    }
    outside.truncate(
        outside.iter().rposition(|byte| !matches!(*byte, b'\n' | COMMENT_BREAK)).map_or(0, |last| last + 1),
    );
    // -Wnewline-eof warns of a file that does not end in a line break, so that counts too.
    outside.push(code.ends_with(b"\n").into());
    let [outside, directives] = [outside, directives].map(|text| digest(&text));
    let all = digest(&[&outside[..], &directives, &directive_places].concat());
    [all, outside, if *has_raw_lines { all } else { directives }]
}

/// Reduces each comment to one byte. Comments are more than half of most headers, so this speeds up every later
/// search.
fn shorten_comments(mut text: &[u8]) -> Vec<u8> {
    let mut short = Vec::with_capacity(text.len());
    while let Some(start) = text.find_byte(COMMENT) {
        short.extend_from_slice(&text[..=start]);
        let length =
            text[start..].iter().take_while(|byte| matches!(**byte, COMMENT | COMMENT_BREAK)).count();
        text = &text[start + length..];
    }
    short.extend_from_slice(text);
    short
}

/// Removes each backslash that ends a line, with its line break.
fn join_lines(text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    let mut start = 0;
    for at in memchr_iter(b'\\', text) {
        let gap = text[at + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
        if text.get(at + 1 + gap) == Some(&b'\n') {
            joined.extend_from_slice(&text[start..at]);
            start = at + gap + 2;
        }
    }
    joined.extend_from_slice(&text[start..]);
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Code {
        Code::read(text.into())
    }

    #[test]
    fn comments_that_move_no_token_leave_the_code_alone() {
        for (old, new) in [
            ("int a;\n", "int a; // new\n"),
            ("int a;\r\nint b;\r\n", "int a; // new\r\nint b;\r\n"),
            ("int a;\n", "int a;\n/* new\n lines */\n// and more\n"),
            ("/* one\n */ int a;\n", "/* another\n */ int a;\n"),
            ("f(/*x*/ 1, '\"'); // it's\n", "f(/*y*/ 1, '\"'); // it is\n"),
            ("#define A \\\n  1 // one\n", "#define A \\\n  1 // unity\n"),
            ("s = R\"(\n)\"; // one\n", "s = R\"(\n)\"; // another\n"),
        ] {
            assert_eq!(source(old).digest, source(new).digest, "{new:?}");
        }
    }

    #[test]
    fn what_only_looks_like_a_comment_is_code() {
        for text in [
            "s = \"// @\";",
            "s = \"\\\" /* @ */\";",
            "s = R\"x()\" // @ )x\";",
            "s = R\"(\n// @\n)\";",
            "c = '\"'; s = \"// @\";",
            "n = 1'0; s = \"'// @\";",
            "#include <a//@.h>\n",
            "#if __has_include(<a/*@*/b.h>)\n",
            "#warning see /*\nint @; // */\n",
            "/* a *\\\n/ int @; /* b */",
            "/* a *??/\n/ int @; /* b */",
            "// a\rint @;",
            "s = \"a\\\n// @\";",
            "s = \"a\\ \n// @\";",
            "/* /* @ */",
        ] {
            let [old, new] = ["a", "b"].map(|letter| source(&text.replace('@', letter)));
            assert_ne!(old.digest, new.digest, "{text:?}");
        }
    }

    #[test]
    fn moved_tokens_are_a_change() {
        for (old, new) in [
            ("int a;\n", "// new\nint a;\n"),
            ("f(/*x*/ 1);\n", "f(/*xy*/ 1);\n"),
            ("#define A /*\n*/ 1\n", "#define A /**/\n   1\n"),
            ("int a; // b\nint c;\n", "int a; // b\\\nint c;\n"),
            ("#define A 1\n\nint a;\n", "\n#define A 1\nint a;\n"),
            ("s = R\"(a\n)\";", "s = R\"(a \n)\";"),
        ] {
            assert_ne!(source(old).digest, source(new).digest, "{new:?}");
            assert!(
                old.starts_with('#') || source(old).outside_directives != source(new).outside_directives,
                "{new:?}"
            );
        }
    }

    #[test]
    fn directives_and_the_rest_are_covered_apart() {
        let [old, new] = ["1", "200"].map(|value| source(&format!("#define A \\\n {value}\nint a;\n")));
        assert_ne!(old.digest, new.digest);
        assert_eq!(old.outside_directives, new.outside_directives);
        assert_ne!(old.directives, new.directives);
        assert_eq!(old.directives, source("int b;\n\n#define A \\\n 1\n").directives);
    }
}
