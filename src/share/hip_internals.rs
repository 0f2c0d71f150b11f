//! The lines of HIP's own headers that cannot matter to a file with no GPU code.
//!
//! The bodies of a few inline functions, such as the atomics, differ for almost every family. Code outside a function
//! cannot depend on its body unless it is a template or `constexpr`, and the bodies that HIP has written are taken to
//! compile.

use std::{collections::HashSet, ffi::OsStr, fs, ops::Range, os::unix::ffi::OsStrExt};

use bstr::ByteSlice;

use crate::source_text::{
    lines::{Line, LineKind},
    words::{directive, split_word, words},
};

const HEADERS: &str = "/hip/amd_detail/";
const SEEN_FROM_OUTSIDE: [&[u8]; 5] = [b"template", b"constexpr", b"consteval", b"auto", b"host"];

/// For each line, whether it is in such a body or defines one of HIP's macros, whose uses show in the code.
pub fn find(lines: &[Line]) -> Vec<bool> {
    let (mut is_internal, mut user_macros, mut start) = (vec![false; lines.len()], HashSet::new(), 0);
    for part in lines.chunk_by(|_, next| next.kind != LineKind::Boundary) {
        let flags = &mut is_internal[start..start + part.len()];
        start += part.len();
        if !part[0].is_system {
            user_macros.extend(part.iter().filter_map(Line::defined_macro));
        } else if part[0].file.contains_str(HEADERS) {
            flags.iter_mut().zip(part).for_each(|(flag, line)| *flag = line.defined_macro().is_some());
            let bodies = bodies(part);
            let source = bodies
                .first()
                .and_then(|_| fs::read(OsStr::from_bytes(part[0].file)).ok())
                .unwrap_or_default();
            let source: Vec<_> = source.lines().collect();
            for body in bodies {
                // One of the user's macros could break a body, in a branch that only some targets take.
                let written = source.get(part[body.start - 1].number..part[body.end].number);
                let is_plain = |line: &&[u8]| {
                    directive(line).is_some() || !words(line).any(|word| user_macros.contains(word))
                };
                flags[body].fill(written.is_some_and(|written| written.iter().all(is_plain)));
            }
        }
    }
    is_internal
}

/// The lines between the braces of each plain inline device function that is no member of a class.
fn bodies(lines: &[Line]) -> Vec<Range<usize>> {
    let (mut bodies, mut head_start, mut index) = (Vec::new(), 0, 0);
    while let Some(line) = lines.get(index) {
        index += 1;
        let text = line.text.trim_ascii_end();
        if line.kind != LineKind::Code
            || !text.ends_with(b";") && !text.ends_with(b"}") && !text.ends_with(b"{")
        {
            continue;
        }
        let head: Vec<_> =
            lines[head_start..index].iter().filter(|line| line.kind == LineKind::Code).collect();
        if text.ends_with(b"{")
            && is_plain_function(&head)
            && let Some(length) = length_of_body(&lines[index..])
        {
            bodies.push(index..index + length);
            index += length;
        }
        head_start = index;
    }
    bodies
}

/// Whether `head` starts a plain inline device function. An indented one is refused, since it may be a member of a
/// class template.
fn is_plain_function(head: &[&Line]) -> bool {
    let text = bstr::concat(head.iter().map(|line| line.text));
    let has = |wanted: &[u8]| words(&text).any(|word| word == wanted);
    !split_word(&text).0.is_empty()
        && text.find_iter("{").count() == 1
        && has(b"device")
        && has(b"inline")
        && !SEEN_FROM_OUTSIDE.into_iter().any(has)
}

/// The number of lines before the one that has nothing but the closing brace.
fn length_of_body(lines: &[Line]) -> Option<usize> {
    let mut depth = 1isize;
    let closes = |line: &Line| {
        depth += line
            .text
            .iter()
            .map(|byte| isize::from(*byte == b'{') - isize::from(*byte == b'}'))
            .sum::<isize>();
        depth <= 0
    };
    lines.iter().position(closes).filter(|length| lines[*length].text.trim_ascii_end() == b"}")
}
