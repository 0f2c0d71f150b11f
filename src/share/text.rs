//! What a pass's preprocessed text shows.

use std::collections::BTreeSet;

use bstr::{ByteSlice, Finder};

use super::hip_internals;
use crate::{
    jobs::diagnostics::BACK_END_GROUPS,
    source_text::{
        lines::{self, Line, LineKind},
        pragmas::{self, Pragmas},
        words::{definitions, directives, skip_blanks, split_word, words, words_with},
    },
};

static PROCESSOR_QUERIES: &[&str] = table!("twins.processor_queries");
static FEATURE_CHECKS: &[&str] = table!("twins.feature_checks");

pub struct Text {
    /// A digest of every line with its place. It is `None` if the text does not show what its pragmas mean.
    pub digest: Option<blake3::Hash>,
    /// The same digest without the lines of [`hip_internals`].
    pub digest_outside_hip: Option<blake3::Hash>,
    /// A digest of the lines outside system headers that may hold assembly. The assembler's warnings show only for
    /// those lines.
    pub user_assembly: blake3::Hash,
    /// The source, and the headers that are not the system's.
    pub user_files: BTreeSet<Vec<u8>>,
    pub may_query_processor: bool,
    pub may_check_features: bool,
    /// Whether a pragma hides, or shows, a warning of the optimiser or the code generator.
    pub may_hide_back_end_warning: bool,
    pub may_show_back_end_warning: bool,
    pub may_show_undefined_macros: bool,
}

impl Text {
    /// `text` is from `-E -dD`.
    pub fn read(text: &[u8]) -> Self {
        let lines = lines::read(text);
        let code_lines = || lines.iter().filter(|line| line.kind == LineKind::Code);
        let code = bstr::concat(code_lines().map(|line| line.text));
        let assembly = Finder::new("asm");
        let user_assembly = code_lines().filter(|line| !line.is_system && assembly.find(line.text).is_some());
        // The names of the compiler's own texts are in angle brackets.
        let is_users = |line: &&Line| {
            line.kind == LineKind::Boundary && !line.is_system && !matches!(line.file, [] | [b'<', ..])
        };
        let pragma_lines: Vec<_> =
            directives(&code).filter(|(name, _)| *name == b"pragma").map(|(_, rest)| rest).collect();
        let names = |line: &&&[u8], groups| pragmas::may_name([Pragmas::of(line)].iter(), groups);
        let diagnostic: BTreeSet<_> =
            pragma_lines.iter().filter(|line| line.contains_str(" diagnostic ")).collect();
        let (hiding, showing): (Vec<&&[u8]>, Vec<_>) =
            diagnostic.into_iter().partition(|line| line.contains_str(" ignored "));
        let macros = macros_of_pragmas(text, &pragma_lines);
        let outside_hip =
            lines.iter().zip(hip_internals::find(&lines)).filter(|(_, is_internal)| !is_internal);
        Self {
            digest: macros.as_ref().map(|macros| digest(lines.iter(), macros)),
            digest_outside_hip: macros
                .as_ref()
                .map(|macros| digest(outside_hip.map(|(line, _)| line), macros)),
            user_assembly: blake3::hash(&bstr::concat(user_assembly.map(|line| line.text))),
            user_files: lines.iter().filter(is_users).map(|line| line.file.to_vec()).collect(),
            may_query_processor: PROCESSOR_QUERIES.iter().any(|word| code.contains_str(word))
                || may_choose_processor(&code),
            may_check_features: FEATURE_CHECKS.iter().any(|word| code.contains_str(word)),
            may_hide_back_end_warning: hiding.iter().any(|line| names(line, BACK_END_GROUPS)),
            may_show_back_end_warning: showing.iter().any(|line| names(line, BACK_END_GROUPS)),
            may_show_undefined_macros: showing.iter().any(|line| names(line, &["-Wundef"])),
        }
    }
}

/// Hashes the lines. A warning may depend on how a macro is written, so definitions count. The compiler's own macros
/// and empty macros are left out, since their whole effect shows in the code.
fn digest<'a>(lines: impl Iterator<Item = &'a Line<'a>>, macros_of_pragmas: &[u8]) -> blake3::Hash {
    let mut covered = macros_of_pragmas.to_vec();
    for line in lines {
        if !matches!(line.kind, LineKind::Definition(rest) if line.file == b"<built-in>" || split_word(rest).1.trim_ascii().is_empty())
        {
            covered.extend_from_slice(&line.number.to_le_bytes());
            covered.extend_from_slice(line.text);
        }
    }
    blake3::hash(&covered)
}

/// The compiler expands the macros in a pragma such as `unroll COUNT`, but `-E` prints it as it is. This returns
/// their definitions, or `None` if a macro has several or may build the name of another.
fn macros_of_pragmas(text: &[u8], pragmas: &[&[u8]]) -> Option<Vec<u8>> {
    let mut definitions = definitions(&[text]);
    let mut unread: Vec<_> = pragmas.iter().flat_map(|pragma| words(pragma)).collect();
    let mut found = Vec::new();
    while let Some(word) = unread.pop() {
        let Some(bodies) = definitions.remove(word) else { continue };
        let bodies: BTreeSet<_> = bodies.into_iter().collect();
        let body = bodies
            .first()
            .filter(|body| bodies.len() == 1 && !body.contains_str("##") && !body.contains_str("%:"))?;
        found.extend([word, body, b"\n"].concat());
        unread.extend(words(body));
    }
    Some(found)
}

/// Whether a `target` attribute may name a GPU. Those in the host's headers are each one plain string.
fn may_choose_processor(code: &[u8]) -> bool {
    let is_attribute =
        |word: &[u8]| matches!(word.trim_with(|letter| letter == '_'), b"target" | b"target_clones");
    words_with(code, b"target").filter(|[_, word, _]| is_attribute(word)).any(|[_, _, after]| {
        // A line marker may stand between any two tokens, but `code` has none.
        let Some(rest) = after.trim_ascii_start().strip_prefix(b"(") else { return false };
        let operand = skip_blanks(rest.split_str(")").next().unwrap_or_default());
        match operand.find_iter("\"").count() {
            0 => false,
            2 => operand.contains_str("gfx") || operand.contains(&b'\\'),
            _ => true,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(built_in: &str, rest: &str) -> Option<blake3::Hash> {
        Text::read(format!("# 1 \"<built-in>\" 3\n{built_in}\n# 1 \"k.hip\" 2\n{rest}\n").as_bytes()).digest
    }

    #[test]
    fn only_what_the_compiler_can_see_is_covered() {
        assert_eq!(
            digest("#define A 1", "#define RDNA2 \nint a;"),
            digest("#define B 1", "# 2 \"k.hip\"\nint a;")
        );
        assert_ne!(digest("", "int a;"), digest("", "\nint a;"));
        assert_ne!(digest("", "int a;"), digest("", "# 1 \"k.hip\" 3\nint a;"));
        assert_ne!(digest("", "#define A 1"), digest("", "#define A (1)"));
        assert_ne!(
            digest("#define N 1", "#define M N\n#pragma unroll M"),
            digest("", "#define M N\n#pragma unroll M")
        );
        assert_eq!(digest("", "#define M A##B\n#pragma unroll M"), None);
    }

    #[test]
    fn a_target_attribute_counts_if_it_may_name_a_gpu() {
        for (operand, expected) in
            [("\"avx2\"", false), ("x", false), ("\"arch=gfx90a\"", true), ("\"arch=g\" \"fx90a\"", true)]
        {
            assert_eq!(
                may_choose_processor(format!("[[gnu::__target__\n({operand})]]").as_bytes()),
                expected
            );
        }
    }
}
