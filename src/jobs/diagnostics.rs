//! Reads clang's diagnostics, which may be in colour.

use bstr::ByteSlice;

use super::colour;

pub const INCLUDED_FROM: &[u8] = b"In file included from ";

/// The groups of the warnings that the optimiser and the code generator give. The IR decides what those say, and
/// the source decides where they point and whether they are shown.
pub const BACK_END_GROUPS: &[&str] = &[
    "-Wpass-failed",
    "-Rpass",
    "-Wframe-larger-than",
    "-Wbackend-plugin",
    "-Rremark-backend-plugin",
    "-Winline-asm",
    "-Wsource-mgr",
    "-Wattribute-warning",
    "-Wmisexpect",
];

/// A warning or a remark, without the position that it points to.
#[derive(Debug, PartialEq, Eq)]
pub struct Message(Vec<u8>);

impl Message {
    pub fn mentions(&self, word: &str) -> bool {
        self.0.contains_str(word)
    }

    /// The option that clang names at the end of the line.
    pub fn option(&self) -> Option<&[u8]> {
        let option = self.0.trim_ascii_end().strip_suffix(b"]")?.rsplit_once_str(" [")?.1;
        Some(option).filter(|option| option.starts_with(b"-"))
    }

    pub fn is_from_back_end(&self) -> bool {
        self.option().is_some_and(|option| BACK_END_GROUPS.iter().any(|group| option.starts_with_str(group)))
    }
}

/// Whether this line quotes source, as in `  12 | int x;`.
fn is_quotation(line: &[u8]) -> bool {
    line.split_once_str(" |")
        .is_some_and(|(number, _)| number.iter().all(|byte| matches!(byte, b' ' | b'0'..=b'9')))
}

fn message_start(line: &[u8]) -> Option<usize> {
    ["warning: ", "remark: ", "error: "]
        .iter()
        .filter_map(|kind| line.find(kind))
        .min()
        .filter(|_| !is_quotation(line))
}

/// The part of a line that names a position, if it is a message, a note or a step of an include stack.
fn position(line: &[u8]) -> Option<&[u8]> {
    let end = || message_start(line).or_else(|| line.find("note: ").filter(|_| !is_quotation(line)));
    line.strip_prefix(INCLUDED_FROM).or_else(|| Some(&line[..end()?]))
}

/// The messages on the complete lines of `text`.
pub fn messages(text: &[u8]) -> Vec<Message> {
    let text = colour::strip(text);
    let lines = text.lines_with_terminator().filter(|line| line.ends_with(b"\n"));
    lines.filter_map(|line| Some(Message(line[message_start(line)?..].to_vec()))).collect()
}

/// The last line without its colour, if it is a count such as "2 warnings generated when compiling for gfx90a."
pub fn summary(text: &[u8]) -> Option<Vec<u8>> {
    let line = colour::strip(text.lines_with_terminator().next_back()?);
    (line.first().is_some_and(u8::is_ascii_digit) && line.contains_str(" generated") && !is_quotation(&line))
        .then_some(line)
}

pub fn without_summary(text: &[u8]) -> &[u8] {
    let count = text.lines_with_terminator().next_back().filter(|_| summary(text).is_some());
    &text[..text.len() - count.map_or(0, <[u8]>::len)]
}

/// Whether every line has a form that is known here, and every message names its option.
pub fn is_understood(text: &[u8]) -> bool {
    colour::strip(without_summary(text)).lines().all(|line| is_quotation(line) || position(line).is_some())
        && messages(text).iter().all(|message| message.option().is_some())
}

/// Each file and line that colourless text points to. Returns `None` if one is not in clang's usual form.
pub fn positions(text: &[u8]) -> Option<Vec<(&[u8], usize)>> {
    let parse = |position: &'_ [u8]| position.split_str(":").nth(1)?.to_str().ok()?.parse().ok();
    let named = text.lines().filter_map(position);
    named.map(|position| Some((position.split_once_str(":")?.0, parse(position)?))).collect()
}

/// The lines that may precede a quotation from the file that they name.
pub fn quoting_lines(text: &[u8]) -> Vec<u8> {
    bstr::concat(colour::strip(text).lines_with_terminator().filter(|line| !line.starts_with(INCLUDED_FROM)))
}
