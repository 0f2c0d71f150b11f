//! What the cache has to know of a source file's text.

mod comments;
pub mod probes;

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::PathBuf};

use comments::{COMMENT, COMMENT_BREAK};
use memchr::{memchr_iter, memmem};

use super::{
    bytes::{contains, is_word, split_word},
    key::{self, Digest},
};

pub const CLOCK_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

pub struct Source {
    pub content: Digest,
    /// Covers every token with its line and column, and no comment.
    pub code: Digest,
    /// As `code`, but without the directives.
    pub layout: Digest,
    /// With lines spliced, and with comments blanked if they could be told from code.
    text: Vec<u8>,
    /// The names with `..` that it includes. `None` if it includes a name that a macro gives.
    pub climbing_includes: Option<Vec<PathBuf>>,
    pub clock_macros: Vec<&'static str>,
    /// Has `#embed` or `__has_embed`, which read files as data and search in their own way.
    pub embeds: bool,
    /// Has `.incbin` or `.include`, whose files no dependency list names.
    pub has_assembler_include: bool,
    /// Has `#line`, so that diagnostics quote it under another name.
    pub renames_itself: bool,
}

impl Source {
    pub fn new(bytes: Vec<u8>) -> Self {
        let content = key::digest(&bytes);
        let (code, layout, text) = match comments::blank(&bytes) {
            Some(blanked) if blanked.has_raw_lines => {
                let code = positions(&blanked.code, Keep::Everything);
                (code, code, blanked.code)
            }
            Some(blanked) => {
                let [code, layout] =
                    [Keep::Tokens, Keep::NoDirectives].map(|keep| positions(&blanked.code, keep));
                (code, layout, blanked.code)
            }
            None => (content, content, bytes),
        };
        let text = splice(&text);
        let has_directive = |is_wanted: fn(&[u8]) -> bool| {
            memchr_iter(b'#', &text).any(|at| is_wanted(skip_blanks(&text[at + 1..])))
        };
        Self {
            content,
            code,
            layout,
            climbing_includes: climbing_includes(&text),
            clock_macros: CLOCK_MACROS.into_iter().filter(|name| contains(&text, name)).collect(),
            embeds: contains(&text, "__has_embed") || has_directive(|rest| split_word(rest).0 == b"embed"),
            has_assembler_include: has_assembler_include(&text),
            renames_itself: has_directive(|rest| {
                split_word(rest).0 == b"line" || rest.first().is_some_and(u8::is_ascii_digit)
            }),
            text,
        }
    }
}

fn climbing_includes(text: &[u8]) -> Option<Vec<PathBuf>> {
    let mut names = Vec::new();
    for at in memchr_iter(b'#', text) {
        let (directive, rest) = split_word(skip_blanks(&text[at + 1..]));
        if matches!(directive, b"include" | b"include_next" | b"import") {
            let name = match skip_blanks(rest) {
                [b'"', name @ ..] => &name[..memchr::memchr(b'"', name)?],
                [b'<', name @ ..] => &name[..memchr::memchr(b'>', name)?],
                [first, ..] if is_word(*first) || *first == b'/' => return None,
                _ => continue,
            };
            names.extend(contains(name, "../").then(|| OsStr::from_bytes(name).into()));
        }
    }
    Some(names)
}

pub fn has_assembler_include(text: &[u8]) -> bool {
    // In C the name of the file comes after an escaped quote, and in IR after `\22`.
    let names_a_file = |at: usize| matches!(skip_blanks(&text[at + 8..]), [b'\\' | b'"', ..]);
    contains(text, ".incbin")
        || contains(text, ".INCBIN")
        || memmem::find_iter(text, ".include").any(names_a_file)
}

#[derive(Clone, Copy, PartialEq)]
enum Keep {
    /// Even white space at the end of a line.
    Everything,
    Tokens,
    NoDirectives,
}

fn positions(code: &[u8], keep: Keep) -> Digest {
    let mut kept = Vec::with_capacity(code.len());
    let (mut start, mut in_directive, mut starts_line) = (0, false, true);
    for end in memchr::memchr2_iter(b'\n', COMMENT_BREAK, code).chain([code.len()]) {
        let line = &code[start..end];
        let trimmed = &line[..line.iter().rposition(|byte| !is_blank(*byte)).map_or(0, |last| last + 1)];
        let is_spliced = trimmed.ends_with(b"\\");
        let has_comment = line[trimmed.len()..].contains(&COMMENT);

        in_directive |= keep == Keep::NoDirectives && starts_line && skip_blanks(line).starts_with(b"#");
        if !in_directive {
            kept.extend_from_slice(if is_spliced || keep == Keep::Everything && !has_comment {
                line
            } else {
                trimmed
            });
        }
        kept.extend(code.get(end));
        // After a splice, or a line break in a comment, the same line goes on.
        starts_line = !is_spliced && code.get(end) != Some(&COMMENT_BREAK);
        in_directive &= !starts_line;
        start = end + 1;
    }
    kept.truncate(
        kept.iter().rposition(|byte| !matches!(*byte, b'\n' | COMMENT_BREAK)).map_or(0, |last| last + 1),
    );
    // -Wnewline-eof tells the two apart.
    kept.push(code.ends_with(b"\n").into());
    key::digest(&kept)
}

fn splice(text: &[u8]) -> Vec<u8> {
    let mut spliced = Vec::with_capacity(text.len());
    let mut start = 0;
    for at in memchr_iter(b'\\', text) {
        let gap = text[at + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
        if text.get(at + 1 + gap) == Some(&b'\n') {
            spliced.extend_from_slice(&text[start..at]);
            start = at + gap + 2;
        }
    }
    spliced.extend_from_slice(&text[start..]);
    spliced
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | COMMENT | COMMENT_BREAK)
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_blank(**byte)).count()..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Source {
        Source::new(text.into())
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
            assert_eq!(source(old).code, source(new).code, "{new:?}");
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
            assert_ne!(old.code, new.code, "{text:?}");
        }
    }

    #[test]
    fn moved_tokens_are_a_change() {
        for (old, new) in [
            ("int a;\n", "// new\nint a;\n"),
            ("f(/*x*/ 1);\n", "f(/*xy*/ 1);\n"),
            ("#define A /*\n*/ 1\n", "#define A /**/\n   1\n"),
            ("int a; // b\nint c;\n", "int a; // b\\\nint c;\n"),
            ("s = R\"(a\n)\";", "s = R\"(a \n)\";"),
        ] {
            assert_ne!(source(old).code, source(new).code, "{new:?}");
            assert!(old.starts_with('#') || source(old).layout != source(new).layout, "{new:?}");
        }
    }

    #[test]
    fn the_layout_leaves_out_directives() {
        let [old, new] = ["1", "200"].map(|value| source(&format!("#define A \\\n {value}\nint a;\n")));
        assert_ne!(old.code, new.code);
        assert_eq!(old.layout, new.layout);
    }

    #[test]
    fn hidden_inputs_are_found_in_code_only() {
        assert_eq!(source("s = __TI\\\nME__; // __DATE__").clock_macros.first(), Some(&"__DATE__"));
        assert_eq!(source("s = __TIME__; // __DATE__").clock_macros, ["__TIME__"]);
        assert!(source("#  embed \"a.bin\"").embeds);
        assert!(source(r#"asm(".include \"a.s\"");"#).has_assembler_include);
        assert!(!source("options.include = true; // .incbin").has_assembler_include);
    }
}
