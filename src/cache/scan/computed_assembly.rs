//! Whether the macros that make up an `asm` statement could give it a directive.
//!
//! rocPRIM builds its statements from macro arguments, and running the preprocessor to see them would add a tenth
//! to every miss. A directive needs a dot, so it is enough to know that no part of such a statement has one.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::assembly::{computed_statements, skip_space};
use crate::source_text::words::{definitions, directive, split_word, words, words_with};

/// Returns false only if it is sure. `texts` are all the sources of one pass.
pub fn may_have_directive(texts: &[&[u8]]) -> bool {
    texts.iter().any(|text| text.contains_str("incbin")) || check_parts(texts).is_none()
}

/// Visits all the text that can reach a statement. Returns `None` if some may hold a directive or cannot be followed.
fn check_parts(texts: &[&[u8]]) -> Option<()> {
    let (mut unread, mut callers, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (before, rest) in texts.iter().flat_map(|text| computed_statements(text)) {
        // A further parenthesis opens a constant expression, whose value only the compiler knows.
        let operands = in_parentheses(rest).filter(|operands| !skip_space(operands).starts_with(b"("))?;
        unread.push(before_operands(operands));
        callers.extend(macro_being_defined(before).filter(|name| seen.insert(*name)));
    }
    // A statement in a macro's definition gets the arguments of each use of that macro, and so on outwards.
    while let Some(name) = callers.pop() {
        let uses = texts.iter().flat_map(|text| words_with(text, name)).filter(|[_, word, _]| *word == name);
        for [before, _, after] in uses.filter(|[before, ..]| !is_named_by_directive(before)) {
            unread.push(in_parentheses(after)?);
            callers.extend(macro_being_defined(before).filter(|outer| seen.insert(*outer)));
        }
    }
    let mut definitions = definitions(texts);
    while let Some(part) = unread.pop() {
        let has_escape = part.split_str("\\").skip(1).any(|rest| !matches!(rest, [b'n' | b't', ..]));
        (!part.contains(&b'.') && !part.contains_str("#include") && !part.contains_str("##") && !has_escape)
            .then_some(())?;
        unread.extend(words(part).filter_map(|word| definitions.remove(word)).flatten());
    }
    Some(())
}

/// What stands between the parenthesis that `text` starts with and its partner.
fn in_parentheses(text: &[u8]) -> Option<&[u8]> {
    let inside = skip_space(text).strip_prefix(b"(")?;
    let mut depth = 1;
    let end = outside_strings(inside).find(|at| {
        depth += i32::from(inside[*at] == b'(') - i32::from(inside[*at] == b')');
        depth == 0
    })?;
    Some(&inside[..end])
}

fn before_operands(statement: &[u8]) -> &[u8] {
    &statement[..outside_strings(statement).find(|at| statement[*at] == b':').unwrap_or(statement.len())]
}

/// The positions that are not inside quotes. An escaped quote misleads this, but any part with one is refused.
fn outside_strings(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut is_in_string = false;
    (0..text.len()).filter(move |at| {
        is_in_string ^= text[*at] == b'"';
        !is_in_string
    })
}

fn last_line(text: &[u8]) -> &[u8] {
    &text[text.rfind_byte(b'\n').map_or(0, |end| end + 1)..]
}

fn macro_being_defined(before: &[u8]) -> Option<&[u8]> {
    directive(last_line(before)).filter(|(name, _)| *name == b"define").map(|(_, rest)| split_word(rest).0)
}

/// Whether the next word is the subject of `#define`, `#undef` or `#ifdef`, and so no use of a macro.
fn is_named_by_directive(before: &[u8]) -> bool {
    directive(last_line(before)).is_some_and(|(_, rest)| rest.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_arguments_and_definitions_into_a_statement() {
        let library = "#define LOAD(op, mod) asm volatile(#op \" %0\\n\" mod : \"=v\"(x.y))\n#define BOTH(m) LOAD(ld, m)\n";
        for (user, expected) in [
            ("#define MOD \"glc\"\nBOTH(MOD); a.b();\n#undef LOAD", false),
            ("BOTH(\".inc\" \"bin\");", true),
            ("#define MOD \"\\x2e\"\nBOTH(MOD);", true),
            ("LOAD(.include, \"\");", true),
            ("APPLY(LOAD, a, b);", true),
            ("asm((text()));", true),
            ("#define STATEMENT asm volatile", true),
        ] {
            assert_eq!(may_have_directive(&[library.as_bytes(), user.as_bytes()]), expected, "{user}");
        }
    }
}
