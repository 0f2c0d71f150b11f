//! Finds the shape of a call in C++ or TableGen, whatever its spacing and comments.
//!
//! A pattern is a run of tokens with holes in it. `$name` stands for one argument, and `$name...` for any
//! number of arguments or statements. A hole ends where the tokens after it first follow outside brackets.

use std::ops::Range;

use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    start: Vec<String>,
    holes: Vec<Hole>,
}

#[derive(Debug)]
struct Hole {
    name: String,
    is_list: bool,
    followed_by: Vec<String>,
}

#[derive(Debug)]
pub struct Match<'a> {
    pub bytes: Range<usize>,
    holes: Vec<(&'a str, &'a str)>,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    offset: usize,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let words = |text: &str| tokens(text).iter().map(|token| token.text.to_owned()).collect::<Vec<_>>();
        let mut pieces = text.split('$');
        let start = words(pieces.next().unwrap_or_default());
        let holes: Vec<_> = pieces
            .map(|piece| {
                let (name, rest) = piece.split_at(word_length(piece));
                let after_dots = rest.strip_prefix("...");
                let followed_by = words(after_dots.unwrap_or(rest));
                Hole { name: name.to_owned(), is_list: after_dots.is_some(), followed_by }
            })
            .collect();
        if start.is_empty() || holes.iter().any(|hole| hole.name.is_empty() || hole.followed_by.is_empty()) {
            return Err(format!("in `{text}`, each hole needs a name, and tokens before and after it"));
        }
        Ok(Self { start, holes })
    }
}

impl Pattern {
    /// A text without this token has no match, so it need not be split into tokens.
    pub fn longest_token(&self) -> &str {
        let tokens = self.start.iter().chain(self.holes.iter().flat_map(|hole| &hole.followed_by));
        tokens.max_by_key(|token| token.len()).map_or("", String::as_str)
    }

    /// Every match in order of its start, including one that lies within another.
    pub fn find<'a>(&'a self, source: &'a str) -> Vec<Match<'a>> {
        if !source.contains(self.longest_token()) {
            return Vec::new();
        }
        let tokens = tokens(source);
        (0..tokens.len()).filter_map(|index| self.match_at(&tokens[index..], source)).collect()
    }

    fn match_at<'a>(&'a self, tokens: &[Token], source: &'a str) -> Option<Match<'a>> {
        let mut next = begins_with(tokens, &self.start).then_some(self.start.len())?;
        let mut holes = Vec::new();
        for hole in &self.holes {
            let length = hole.length_in(&tokens[next..])?;
            holes.push((hole.name.as_str(), &source[span(&tokens[next..next + length])]));
            next += length + hole.followed_by.len();
        }
        Some(Match { bytes: span(&tokens[..next]), holes })
    }
}

impl Hole {
    /// Returns how many of the leading tokens the hole takes, or `None` if what must follow it never comes.
    fn length_in(&self, tokens: &[Token]) -> Option<usize> {
        let mut depth = 0_usize;
        for (length, token) in tokens.iter().enumerate() {
            if depth == 0 && (length > 0 || self.is_list) && begins_with(&tokens[length..], &self.followed_by)
            {
                return Some(length);
            }
            match token.text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.checked_sub(1)?,
                "," | ";" if depth == 0 && !self.is_list => return None,
                _ => {}
            }
        }
        None
    }
}

impl Match<'_> {
    /// The template with each `$name` replaced by the text that its hole matched. Any other `$` stays.
    pub fn fill(&self, template: &str) -> String {
        let mut pieces = template.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_at(word_length(piece));
            match self.holes.iter().find(|(hole, _)| *hole == name) {
                Some((_, text)) => filled.extend([text, rest]),
                None => filled.extend(["$", piece]),
            }
        }
        filled
    }
}

fn begins_with(tokens: &[Token], words: &[String]) -> bool {
    tokens.len() >= words.len() && tokens.iter().zip(words).all(|(token, word)| token.text == word)
}

fn span(tokens: &[Token]) -> Range<usize> {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => first.offset..last.offset + last.text.len(),
        _ => 0..0,
    }
}

/// Splits source text into words, quoted literals and single punctuation marks. Comments and white space are
/// dropped.
fn tokens(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest[2..].find(end).map_or(rest.len(), |index| 2 + index + end.len());
        let (length, is_comment) = match first {
            '/' if rest.starts_with("//") => (through("\n"), true),
            '/' if rest.starts_with("/*") => (through("*/"), true),
            '"' | '\'' => (literal_length(rest, first).unwrap_or(1), false),
            _ => (word_length(rest).max(first.len_utf8()), false),
        };
        if !is_comment {
            tokens.push(Token { text: &rest[..length], offset: source.len() - rest.len() });
        }
        rest = rest[length..].trim_start();
    }
    tokens
}

/// Returns the length of the quoted literal that starts `text`. A quote that is not closed on its line starts
/// none, since TableGen files hold prose with apostrophes.
fn literal_length(text: &str, quote: char) -> Option<usize> {
    let mut chars = text.char_indices().skip(1);
    loop {
        match chars.next()? {
            (_, '\n') => return None,
            (_, '\\') => _ = chars.next(),
            (index, closing) if closing == quote => return Some(index + 1),
            _ => {}
        }
    }
}

/// Returns the length of the identifier or number that starts `text`. A number may hold apostrophes, as
/// `1'000` does.
fn word_length(text: &str) -> usize {
    let is_number = text.starts_with(|first: char| first.is_ascii_digit());
    text.find(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || is_number && c == '\''))
        .unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(pattern: &str, template: &str, source: &str) -> Vec<String> {
        let pattern = Pattern::try_from(pattern.to_owned()).unwrap();
        pattern.find(source).iter().map(|found| found.fill(template)).collect()
    }

    #[test]
    fn spacing_and_comments_do_not_matter() {
        let source = "Op :: make (\r\n  /*value=*/f(1, 2), // why\r\n  T{a, b}\r\n);";
        assert_eq!(filled("Op::make($value, $type)", "$type, $value", source), ["T{a, b}, f(1, 2)"]);
    }

    #[test]
    fn comments_literals_and_longer_names_do_not_match() {
        let source = "// make(1)\n/* make(2) */ \"make(3) \\\" make(4)\" remake(5) make_it(6) '\"' make(7)";
        assert_eq!(filled("make($x)", "$x", source), ["7"]);
        assert_eq!(
            filled("make($x)", "$x", "it's prose\nmake(1'000) make(2'0) é make(')')"),
            ["1'000", "2'0", "')'"]
        );
    }

    #[test]
    fn a_hole_is_one_argument_unless_it_is_a_list() {
        let source = "f() f(1) f(1, 2) f(1, 2, 3) f(1; 2)";
        assert_eq!(filled("f($a, $b)", "$b$a", source), ["21"]);
        assert_eq!(filled("f($all...)", "[$all]", source), ["[]", "[1]", "[1, 2]", "[1, 2, 3]", "[1; 2]"]);
        assert_eq!(filled("f($first..., 3)", "$first", source), ["1, 2"]);
    }

    #[test]
    fn a_match_within_another_is_found() {
        assert_eq!(filled("f($x)", "$x", "f(f(1)) f(2"), ["f(1)", "1"]);
    }

    #[test]
    fn a_hole_needs_tokens_on_both_sides() {
        for pattern in ["", "$a.f()", "f($a", "f($a $b)", "f($)"] {
            assert!(Pattern::try_from(pattern.to_owned()).is_err(), "{pattern}");
        }
    }
}
