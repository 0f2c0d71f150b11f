//! The headers that `__has_include` asks about. A dependency list names only those that were found.

use std::{
    collections::{BTreeSet, HashSet},
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
};

use bstr::ByteSlice;
use memchr::{memchr, memmem, memrchr};

use super::source::Source;
use crate::source_text::words::{
    definitions, directive, directives, is_blank, is_word, skip_blanks, split_word, words,
};

const TESTS_FOR_A_MACRO: [&[u8]; 6] = [b"defined", b"ifdef", b"ifndef", b"elifdef", b"elifndef", b"undef"];

enum Use<'a> {
    Header(&'a [u8]),
    /// A macro that passes its argument on, and so asks the same question.
    Alias(&'a [u8]),
    Harmless,
}

/// Returns `None` if macros may compute a header's name or the operator's, so that only the preprocessor can tell it.
pub fn headers(sources: &[&Source]) -> Option<BTreeSet<PathBuf>> {
    let mut headers = BTreeSet::new();
    let mut operators: Vec<&[u8]> = vec![b"__has_include", b"__has_include_next"];
    let mut searched = 0;
    while let Some(&operator) = operators.get(searched) {
        let finder = memmem::Finder::new(operator);
        for text in sources.iter().map(|source| &source.code.text) {
            for at in finder.find_iter(text) {
                let before = &text[memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1)..at];
                let (word, after) = split_word(&text[at..]);
                if word != operator || before.last().is_some_and(|byte| is_word(*byte)) {
                    continue;
                }
                match classify(before, &after[..memchr(b'\n', after).unwrap_or(after.len())], searched >= 2)?
                {
                    Use::Header(name) => drop(headers.insert(OsStr::from_bytes(name).into())),
                    Use::Alias(name) if !operators.contains(&name) => operators.push(name),
                    _ => {}
                }
            }
        }
        searched += 1;
    }
    let pieces = words_in_conditions(sources);
    let is_pasted =
        operators.into_iter().chain([&b"__has_embed"[..]]).any(|name| can_be_pasted(name, &pieces));
    (!is_pasted).then_some(headers)
}

/// The words of every `#if` and `#elif`, and those of the macros that they use, directly or not.
fn words_in_conditions<'a>(sources: &[&'a Source]) -> HashSet<&'a [u8]> {
    let texts: Vec<_> = sources.iter().map(|source| &source.code.text[..]).collect();
    let conditions =
        texts.iter().flat_map(|text| directives(text)).filter(|(name, _)| matches!(*name, b"if" | b"elif"));
    let mut unread: Vec<_> = conditions.flat_map(|(_, condition)| words(condition)).collect();
    let mut definitions = definitions(&texts);
    let mut found = HashSet::new();
    while let Some(word) = unread.pop() {
        found.insert(word);
        for definition in definitions.remove(word).unwrap_or_default() {
            let list = definition.strip_prefix(b"(").and_then(|rest| rest.split_once_str(")"));
            let (parameters, body) = list.unwrap_or((b"", definition));
            unread.extend(words(body).filter(|word| !words(parameters).any(|parameter| parameter == *word)));
        }
    }
    found
}

/// Whether `##` could build `name` from two or more of `pieces`.
fn can_be_pasted(name: &[u8], pieces: &HashSet<&[u8]>) -> bool {
    let mut ends = vec![0];
    for end in 1..=name.len() {
        if ends.iter().any(|start| end - start < name.len() && pieces.contains(&name[*start..end])) {
            ends.push(end);
        }
    }
    ends.contains(&name.len())
}

/// Reads one use of an operator from the rest of its line.
fn classify<'a>(before: &'a [u8], after: &'a [u8], is_alias: bool) -> Option<Use<'a>> {
    let (directive, rest) = directive(before).unzip();
    let mut earlier_words = before.rsplit(|byte| is_blank(*byte) || b"(!#&|".contains(byte));
    let previous = earlier_words.find(|word| !word.is_empty()).unwrap_or_default();
    if previous == b"define"
        || TESTS_FOR_A_MACRO.contains(&previous)
        || matches!(directive, Some(b"endif" | b"else"))
    {
        return Some(Use::Harmless);
    }
    let definition = rest.filter(|_| directive == Some(b"define")).map(split_word);
    let Some(operand) = skip_blanks(after).strip_prefix(b"(").map(skip_blanks) else {
        return definition.map(|(name, _)| Use::Alias(name));
    };
    let parameters = definition.and_then(|(_, rest)| rest.strip_prefix(b"("));
    match operand {
        [b'"', name @ ..] => Some(Use::Header(&name[..memchr(b'"', name)?])),
        [b'<', name @ ..] => {
            let name = &name[..memchr(b'>', name)?];
            // On its way through a macro, the words of a name are themselves expanded.
            let may_expand = (is_alias || definition.is_some()) && name.iter().any(u8::is_ascii_uppercase);
            (parameters.is_none() && !may_expand).then_some(Use::Header(name))
        }
        _ => {
            let only_word = |text: &'a [u8]| {
                let (word, rest) = split_word(skip_blanks(text));
                skip_blanks(rest).starts_with(b")").then_some(word)
            };
            (only_word(parameters?)? == only_word(operand)?).then_some(Use::Alias(definition?.0))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked_for(texts: &[&str]) -> Option<Vec<PathBuf>> {
        let sources: Vec<_> = texts.iter().map(|text| Source::new((*text).into())).collect();
        Some(headers(&sources.iter().collect::<Vec<_>>())?.into_iter().collect())
    }

    #[test]
    fn follows_macros_that_pass_a_name_on() {
        let wrapper =
            "#ifdef __has_include\n#define HAS(x) __has_include(x)\n#else\n#define HAS(x) 0\n#endif\n";
        let user = "#if defined(__has_include) && HAS(<a/b.h>) || __has_include_next ( \"c.h\" )\n#endif\n";
        assert_eq!(asked_for(&[user, wrapper]).unwrap(), ["a/b.h", "c.h"].map(PathBuf::from));
    }

    #[test]
    fn gives_up_on_computed_names() {
        for text in [
            "#if __has_include(HEADER)",
            "#define HAS(x) __has_include(<x>)",
            "#define HAS(x) __has_include(#x)",
            "#define HAS(x) __has_include(x)\n#if HAS(HEADER)",
            "#define HAS __has_include(<PREFIX/a.h>)",
            "#if APPLY(__has_include, <a.h>)",
            "#define HAS CAT(__has_, include)\n#if HAS(<a.h>)",
            "#define HAS(x) __has_include(x)\n#if CAT(H, AS)(<a.h>)",
        ] {
            assert_eq!(asked_for(&[text]), None, "{text}");
        }
    }
}
