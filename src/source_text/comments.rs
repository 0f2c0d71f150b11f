//! Finds the comments of a C++ source, or gives up where it might read the text differently from clang.

use bstr::ByteSlice;
use memchr::{memchr, memchr_iter, memchr3, memmem, memrchr};

use super::words::{COMMENT, COMMENT_BREAK, is_word};

/// To tell whether a slash or a quote starts a comment or a literal, at most this many bytes before it are
/// examined.
const CONTEXT: usize = 512;

pub struct Blanked {
    /// The text with each comment's bytes replaced by [`COMMENT`] and [`COMMENT_BREAK`].
    pub code: Vec<u8>,
    /// Whether a raw string spans lines, in which case a line's white space or leading `#` may be data.
    pub has_raw_lines: bool,
}

/// Returns `None` if the text has anything that clang might split into comments and code in another way.
pub fn blank(text: &[u8]) -> Option<Blanked> {
    if !is_plain(text) {
        return None;
    }
    let mut blanked = Blanked { code: text.to_vec(), has_raw_lines: false };
    let mut next = 0;
    while let Some(offset) = memchr3(b'/', b'"', b'\'', &text[next..]) {
        let at = next + offset;
        let rest = &text[at..];
        let window = &blanked.code[at.saturating_sub(CONTEXT)..at];
        let before = &window[memrchr(b'\n', window).map_or(0, |end| end + 1)..];
        let word = &before[before.iter().rposition(|byte| !is_word(*byte)).map_or(0, |end| end + 1)..];
        let before_word = before[..before.len() - word.len()].last();
        let length = match rest {
            [b'/', b'/' | b'*', ..] | [b'"' | b'\'', ..] if is_free_text(before) => unread_line(rest)?,
            [b'/', b'/', ..] => {
                let comment = line(rest);
                (!comment.trim_ascii_end().ends_with(b"\\")).then_some(())?;
                erase(&mut blanked.code[at..at + comment.len()])
            }
            [b'/', b'*', body @ ..] => erase(&mut blanked.code[at..at + memmem::find(body, b"*/")? + 4]),
            [b'/', ..] => 1,
            [b'"', ..] if matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => {
                (!matches!(before_word, Some(b'"' | b'\'' | b'.'))).then_some(())?;
                let length = raw_string(rest)?;
                blanked.has_raw_lines |= rest[..length].contains(&b'\n');
                length
            }
            // In `1'000` the quote separates digits or opens a literal, depending on `-std`.
            [b'\'', ..] if word.first().is_some_and(u8::is_ascii_digit) || before_word == Some(&b'.') => {
                unread_line(rest)?
            }
            _ => literal(rest).or_else(|| unread_line(rest))?,
        };
        next = at + length;
    }
    Some(blanked)
}

/// Whether the text is free of trigraphs, lone carriage returns, and of continued lines that break a token.
fn is_plain(text: &[u8]) -> bool {
    let is_harmless = |at: usize| {
        let after = match &text[at + 1..] {
            [b'\n', after @ ..] | [b'\r', b'\n', after @ ..] => after,
            // Clang also continues a line whose backslash is followed by white space.
            rest => {
                let next = rest.iter().find(|byte| !matches!(byte, b' ' | b'\t' | 0x0b | 0x0c));
                return !matches!(next, Some(b'\n' | b'\r'));
            }
        };
        let previous = text[..at].last().copied().unwrap_or(b' ');
        previous != b'\\'
            && (b" \t\n,;(){}\"".contains(&previous) || after.first().is_none_or(u8::is_ascii_whitespace))
    };
    memchr3(0, COMMENT, COMMENT_BREAK, text).is_none()
        && !["??/", "??'", "??="].iter().any(|trigraph| text.contains_str(trigraph))
        && memchr_iter(b'\r', text).all(|at| text.get(at + 1) == Some(&b'\n'))
        && memchr_iter(b'\\', text).all(is_harmless)
}

/// Whether what follows is a header's name or a message, in which clang may not look for comments.
fn is_free_text(before: &[u8]) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| memmem::find(before, word.as_bytes()).is_some());
    memrchr(b'<', before) > memrchr(b'>', before) && has(&["include", "import", "embed"])
        || memchr(b'#', before).is_some() && has(&["error", "warning", "mark"])
}

fn line(text: &[u8]) -> &[u8] {
    &text[..memchr(b'\n', text).unwrap_or(text.len())]
}

/// Returns the length of the rest of a line that cannot be parsed with certainty, so that it is kept as code.
/// Returns `None` if a comment, a raw string or a backslash there might continue on the next line.
fn unread_line(rest: &[u8]) -> Option<usize> {
    let line = line(rest);
    let may_go_on =
        line.contains_str("/*") || line.contains_str("R\"") || line.trim_ascii_end().ends_with(b"\\");
    (!may_go_on).then_some(line.len())
}

/// Blanks a comment and returns its length.
fn erase(comment: &mut [u8]) -> usize {
    // clang can warn of a nested `/*` and of invalid UTF-8, so such a comment is kept as code.
    let is_nested = comment.starts_with(b"/*") && memmem::find(&comment[2..], b"/*").is_some();
    if !is_nested && str::from_utf8(comment).is_ok() {
        for byte in comment.iter_mut() {
            *byte = if *byte == b'\n' { COMMENT_BREAK } else { COMMENT };
        }
    }
    comment.len()
}

/// The length of the string or character literal that `rest` starts with.
pub fn literal(rest: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match &rest[at..] {
            [] | [b'\n', ..] => return None,
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', _, ..] => at += 2,
            [byte, ..] if *byte == rest[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// The length of the raw string that `rest` starts with, from its opening quote on.
pub fn raw_string(rest: &[u8]) -> Option<usize> {
    let open = rest.iter().take(18).position(|byte| *byte == b'(')?;
    let delimiter = &rest[1..open];
    delimiter.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').then_some(())?;
    let close = [b")", delimiter, b"\""].concat();
    Some(open + memmem::find(&rest[open..], &close)? + close.len())
}
