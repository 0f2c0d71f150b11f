//! The warnings that `#pragma clang diagnostic` and its kin turn on or off.

use super::words::{is_blank, skip_blanks, split_word, words_with};

/// The options that the text's pragmas name, such as `-Wall`. Returns `None` if macros compute one.
pub fn warning_options(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut options = Vec::new();
    for [before, _, after] in words_with(text, "diagnostic").filter(|[_, word, _]| *word == b"diagnostic") {
        let before = &before[..before.iter().rposition(|byte| !is_blank(*byte)).map_or(0, |last| last + 1)];
        match split_word(skip_blanks(after)) {
            (b"push" | b"pop", _) => {}
            (b"ignored" | b"warning" | b"error" | b"fatal", rest) => {
                options.push(option(skip_blanks(rest))?.to_vec())
            }
            _ if before.ends_with(b"clang") || before.ends_with(b"GCC") => return None,
            _ => {}
        }
    }
    Some(options)
}

/// The pragma's operand, if it is one whole string. Inside `_Pragma` the string's quotes are escaped.
fn option(operand: &[u8]) -> Option<&[u8]> {
    let quote: &[u8] = if operand.starts_with(b"\\") { b"\\\"" } else { b"\"" };
    let text = operand.strip_prefix(quote)?;
    let (name, rest) = text.split_at(text.iter().position(|byte| matches!(byte, b'"' | b'\\'))?);
    let rest = skip_blanks(rest.strip_prefix(quote)?);
    let is_whole =
        if quote.len() == 2 { rest.starts_with(b"\"") } else { matches!(rest, [] | [b'\n' | b')', ..]) };
    is_whole.then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_option_or_gives_up() {
        let plain = "#pragma GCC diagnostic push\n#pragma clang diagnostic ignored \"-Wa\"\r\nint diagnostic;\n\
                     _Pragma(\"GCC diagnostic error \\\"-Wb\\\"\")";
        assert_eq!(warning_options(plain.as_bytes()).unwrap(), [b"-Wa", b"-Wb"]);
        for text in [
            "#define OFF(x) _Pragma(TEXT(clang diagnostic ignored x))",
            "#define SET(x) _Pragma(TEXT(GCC diagnostic x))",
            "#pragma clang diagnostic ignored \"-Wpass\" \"-failed\"",
        ] {
            assert_eq!(warning_options(text.as_bytes()), None, "{text}");
        }
    }
}
