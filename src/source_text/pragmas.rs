//! Finds the warnings that `#pragma clang diagnostic` and `#pragma GCC diagnostic` may turn on or off.

use bstr::ByteSlice;

use super::words::{is_blank, is_word, skip_blanks, split_word, words_with};

/// The diagnostic pragmas of one source.
#[derive(Default)]
pub struct Pragmas {
    /// The options that the pragmas name literally, such as `-Wall`.
    named: Vec<Vec<u8>>,
    /// Whether any pragma takes its option from a macro's argument, as in rocPRIM.
    has_computed: bool,
    /// Every warning option, or start of one, that occurs anywhere in the source. A macro may pass any of them to a
    /// pragma.
    spelled: Vec<Vec<u8>>,
}

impl Pragmas {
    pub fn of(text: &[u8]) -> Self {
        let mut pragmas = Self { spelled: spelled_options(text), ..Self::default() };
        for [before, _, after] in
            words_with(text, b"diagnostic").filter(|[_, word, _]| *word == b"diagnostic")
        {
            let before =
                &before[..before.iter().rposition(|byte| !is_blank(*byte)).map_or(0, |last| last + 1)];
            match split_word(skip_blanks(after)) {
                (b"push" | b"pop", _) => {}
                (b"ignored" | b"warning" | b"error" | b"fatal", rest) => match option(skip_blanks(rest)) {
                    Some(name) => pragmas.named.push(name.to_vec()),
                    None => pragmas.has_computed = true,
                },
                _ => pragmas.has_computed |= before.ends_with(b"clang") || before.ends_with(b"GCC"),
            }
        }
        pragmas
    }
}

/// Whether a pragma in any of these texts may name an option that starts with one of `groups`, or `-Weverything`.
pub fn may_name<'a>(texts: impl Iterator<Item = &'a Pragmas> + Clone, groups: &[&str]) -> bool {
    let groups = || groups.iter().chain(&["-Weverything"]).map(|group| group.as_bytes());
    let is_related =
        |option: &Vec<u8>| groups().any(|group| option.starts_with(group) || group.starts_with(option));
    let has_computed = texts.clone().any(|text| text.has_computed);
    texts.flat_map(|text| if has_computed { &text.spelled } else { &text.named }).any(is_related)
}

/// The pragma's operand, if it is one whole string. Inside `_Pragma` the string's quotes are escaped.
fn option(operand: &[u8]) -> Option<&[u8]> {
    let quote: &[u8] = if operand.starts_with(b"\\") { b"\\\"" } else { b"\"" };
    let text = operand.strip_prefix(quote)?;
    let (name, rest) = text.split_at(text.find_byteset("\"\\")?);
    let rest = skip_blanks(rest.strip_prefix(quote)?);
    let is_whole =
        if quote.len() == 2 { rest.starts_with(b"\"") } else { matches!(rest, [] | [b'\n' | b')', ..]) };
    is_whole.then_some(name)
}

fn spelled_options(text: &[u8]) -> Vec<Vec<u8>> {
    let starts = text.find_iter("-W").chain(text.find_iter("-R")).map(|at| &text[at..]);
    // In `x-WIDTH` or `x-W` the minus is a subtraction.
    let options =
        starts.filter(|start| matches!(skip_blanks(&start[2..]), [b'a'..=b'z' | b'"' | b'\\' | b'#', ..]));
    options
        .map(|start| start.iter().copied().take_while(|byte| is_word(*byte) || *byte == b'-').collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_an_option_however_a_pragma_gets_it() {
        let off = "#define OFF(x) _Pragma(TEXT(clang diagnostic ignored x))";
        for (texts, expected) in [
            (["#pragma clang diagnostic ignored \"-Wpass-failed\"\r\n", ""], true),
            (["_Pragma(\"GCC diagnostic error \\\"-Weverything\\\"\")", ""], true),
            (["#pragma clang diagnostic ignored \"-Wpa\" \"ss-failed\"", ""], true),
            ([off, "OFF(\"-Wpass-failed\")"], true),
            ([off, "#define HIDE(name) OFF(\"-W\" #name)"], true),
            ([off, "OFF(\"-Wdeprecated\") int x = H-W, diagnostic;"], false),
            (["#pragma GCC diagnostic ignored \"-Wall\"", "puts(\"-Wpass-failed\");"], false),
        ] {
            let pragmas = texts.map(|text| Pragmas::of(text.as_bytes()));
            assert_eq!(may_name(pragmas.iter(), &["-Wpass-failed"]), expected, "{texts:?}");
        }
    }
}
