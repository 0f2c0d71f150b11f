//! The compiler's messages. They are stored in colour, so that one entry serves terminals and logs.

use std::io::{self, IsTerminal, Write};

use serde::{Deserialize, Serialize};

use super::bytes::contains;
use crate::sys::host::Host;

const INCLUDED_FROM: &[u8] = b"In file included from ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Colour {
    Always,
    Never,
    OnTerminal,
}

pub fn show(text: &[u8], colour: Colour, host: &Host) {
    if text.is_empty() {
        return;
    }
    let terminal_has_colour = || {
        io::stderr().is_terminal()
            && host.var("TERM").is_some_and(|name| name != "dumb")
            && host.var("NO_COLOR").is_none()
    };
    let keep = colour == Colour::Always || colour == Colour::OnTerminal && terminal_has_colour();
    let _ = io::stderr().write_all(&if keep { text.to_vec() } else { plain(text) });
}

pub fn plain(text: &[u8]) -> Vec<u8> {
    let mut parts = text.split(|byte| *byte == 0x1b);
    let mut plain = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        match part.iter().position(|byte| !b"[0123456789;".contains(byte)) {
            Some(end) if part[end] == b'm' => plain.extend_from_slice(&part[end + 1..]),
            _ => plain.extend([0x1b].iter().chain(part)),
        }
    }
    plain
}

fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

/// The last line, if it is a count such as "2 warnings generated when compiling for gfx90a."
pub fn summary(text: &[u8]) -> Option<&[u8]> {
    lines(text)
        .next_back()
        .filter(|line| plain(line).first().is_some_and(u8::is_ascii_digit) && contains(line, " generated"))
}

fn message_start(line: &[u8]) -> Option<usize> {
    ["warning: ", "remark: ", "error: "].iter().find_map(|kind| memchr::memmem::find(line, kind.as_bytes()))
}

/// Each warning and remark, without the place that it points to.
pub fn messages(text: &[u8]) -> Vec<Vec<u8>> {
    lines(&plain(text)).filter_map(|line| Some(line[message_start(line)?..].to_vec())).collect()
}

/// Each file and line that plain text points to. `None` if one is not in clang's usual form.
pub fn positions(text: &[u8]) -> Option<Vec<(&[u8], usize)>> {
    let places = lines(text).filter_map(|line| {
        let end = || message_start(line).or_else(|| memchr::memmem::find(line, b" note: "));
        line.strip_prefix(INCLUDED_FROM).or_else(|| Some(&line[..end()?]))
    });
    places
        .map(|place| {
            let mut fields = place.split(|byte| *byte == b':');
            Some((fields.next()?, str::from_utf8(fields.next()?).ok()?.parse().ok()?))
        })
        .collect()
}

/// The lines that may precede a quotation from the file that they name.
pub fn places(text: &[u8]) -> Vec<u8> {
    lines(&plain(text)).filter(|line| !line.starts_with(INCLUDED_FROM)).collect::<Vec<_>>().concat()
}
