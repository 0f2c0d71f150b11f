//! The `#if` lines that test a processor's macro, and whether they come out the same for two processors.

use bstr::ByteSlice;

use crate::source_text::words::{directive, is_word, split_word};

#[derive(Clone, Debug, PartialEq)]
enum Token {
    /// A test of `__gfx1030__` or its kin, by the processor's name.
    Processor(String),
    Value(bool),
    Other(Vec<u8>),
}

#[derive(Debug, PartialEq)]
pub struct Condition {
    tokens: Vec<Token>,
    /// Whether a macro stands without `defined`, so that it is expanded for one processor and unknown to the others.
    pub expands_macro: bool,
}

pub fn macro_of(processor: &str) -> String {
    format!("__{processor}__")
}

impl Condition {
    /// Reads the directive that includes a line, which counts from 1. Returns `None` unless it is a condition.
    pub fn at(source: &[u8], line: usize, processors: &[&str]) -> Option<Self> {
        let lines: Vec<_> = source.lines().collect();
        let first =
            line - 1 - lines[..line - 1].iter().rev().take_while(|line| continued(line).is_some()).count();
        let last = (line - 1..lines.len()).find(|index| continued(lines[*index]).is_none())?;
        let text = bstr::concat(lines[first..=last].iter().map(|line| continued(line).unwrap_or(line)));
        match directive(&text)? {
            (b"if" | b"elif", rest) => Self::parse(rest, processors),
            (b"ifdef" | b"ifndef" | b"elifdef" | b"elifndef", rest) => {
                Self::parse(&[b"defined ", rest].concat(), processors)
            }
            _ => None,
        }
    }

    fn parse(text: &[u8], processors: &[&str]) -> Option<Self> {
        let words = tokens(text)?;
        let processor =
            |word: &[u8]| processors.iter().find(|processor| macro_of(processor).as_bytes() == word);
        let mut condition = Self { tokens: Vec::new(), expands_macro: false };
        // For each open parenthesis, whether it may hold the arguments of a macro, which could do anything with them.
        let (mut calls, mut rest) = (Vec::new(), &words[..]);
        while let Some(first) = rest.first() {
            let (name, length) = match rest {
                [b"defined", b"(", name, b")", ..] => (processor(name), 4),
                [b"defined", name, ..] => (processor(name), 2),
                _ => (processor(first), 1),
            };
            let follows_word =
                matches!(condition.tokens.last(), Some(Token::Other(word)) if is_word(word[0]));
            match (name, *first) {
                (Some(_), _) if follows_word || calls.contains(&true) => return None,
                (Some(_), _) => condition.expands_macro |= length == 1,
                (None, b"(") => calls.push(follows_word),
                (None, b")") => _ = calls.pop(),
                _ => {}
            }
            let other = || Token::Other(rest[..length].join(&b' '));
            condition.tokens.push(name.map_or_else(other, |name| Token::Processor(name.to_string())));
            rest = &rest[length..];
        }
        Some(condition)
    }

    pub fn is_same_for(&self, one: &str, other: &str) -> bool {
        self.reduced_for(one) == self.reduced_for(other)
    }

    /// The condition with the processor's macros evaluated. Only what stands between logical operators and parentheses
    /// is folded, so the result is right whatever other macros expand to.
    fn reduced_for(&self, processor: &str) -> Vec<Token> {
        let value = |token: &Token| match token {
            Token::Processor(name) => Token::Value(name == processor),
            token => token.clone(),
        };
        let mut tokens: Vec<_> = self.tokens.iter().map(value).collect();
        while let Some((at, length, value)) = (0..tokens.len()).find_map(|at| fold(&tokens, at)) {
            tokens.splice(at..at + length, [Token::Value(value)]);
        }
        tokens
    }
}

/// If the tokens from `at` on have a value by themselves, returns `at`, their number and that value.
fn fold(tokens: &[Token], at: usize) -> Option<(usize, usize, bool)> {
    let is = |token: &Token, texts: &[&str]| matches!(token, Token::Other(word) if texts.iter().any(|text| word == text.as_bytes()));
    let stands_between = |before: &[&str], after: &[&str]| {
        tokens[..at].last().is_none_or(|token| is(token, before))
            && tokens.get(at + 3).is_none_or(|token| is(token, after))
    };
    match &tokens[at..] {
        [not, Token::Value(value), ..] if is(not, &["!"]) => Some((at, 2, !value)),
        [open, Token::Value(value), close, ..] if is(open, &["("]) && is(close, &[")"]) => {
            Some((at, 3, *value))
        }
        [Token::Value(left), and, Token::Value(right), ..]
            if is(and, &["&&"]) && stands_between(&["(", "||", "&&"], &[")", "||", "&&"]) =>
        {
            Some((at, 3, *left && *right))
        }
        [Token::Value(left), or, Token::Value(right), ..]
            if is(or, &["||"]) && stands_between(&["(", "||"], &[")", "||"]) =>
        {
            Some((at, 3, *left || *right))
        }
        _ => None,
    }
}

/// The line without its backslash, if it ends in one.
fn continued(line: &[u8]) -> Option<&[u8]> {
    line.trim_ascii_end().strip_suffix(b"\\")
}

/// Returns `None` for a literal, or for a comment that goes on beyond the line.
fn tokens(mut text: &[u8]) -> Option<Vec<&[u8]>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_ascii_start();
        let length = match text {
            [] | [b'/', b'/', ..] => return Some(tokens),
            [b'/', b'*', rest @ ..] => {
                text = rest.split_once_str("*/")?.1;
                continue;
            }
            [b'"' | b'\'' | b'\\' | b'?', ..] => return None,
            [b'|', b'|', ..] | [b'&', b'&', ..] | [b'!', b'=', ..] => 2,
            _ => split_word(text).0.len().max(1),
        };
        tokens.push(&text[..length]);
        text = &text[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_is_the_same_only_if_no_other_macro_could_change_that() {
        for (line, expected) in [
            ("#if defined(A) || defined B", Some(true)),
            ("#elif X || (A) || \\\r\n  B /* both */ || defined(Y) // and more", Some(true)),
            ("#if X && !defined(A) && !(defined(B))", Some(true)),
            ("#if (A || B) && F(x)", Some(true)),
            ("#ifndef A", Some(false)),
            ("#if A || X || B", Some(false)),
            ("#if X && A || B", Some(false)),
            ("#if A || B + 1 == 2", Some(false)),
            ("#if F((A || B))", None),
            ("#if A || B /* and\n */ && X", None),
            ("#define Z A || B", None),
            ("int x = A || B;", None),
        ] {
            let source = format!("int a;\n{line}\n").replace('A', "__gfx1030__").replace('B', "__gfx1031__");
            let condition = Condition::at(source.as_bytes(), 2, &["gfx1030", "gfx1031"]);
            assert_eq!(
                condition.map(|condition| condition.is_same_for("gfx1030", "gfx1031")),
                expected,
                "{line}"
            );
        }
    }
}
