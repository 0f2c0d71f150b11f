//! Splits the preprocessor's output into lines, each with the file and line number that it came from.

use bstr::ByteSlice;

use super::words::{directive, split_word};

pub struct Line<'a> {
    pub kind: LineKind<'a>,
    /// The path, or a name such as `<built-in>` for a text of the compiler's own.
    pub file: &'a [u8],
    pub number: usize,
    pub is_system: bool,
    pub text: &'a [u8],
}

#[derive(Clone, Copy, PartialEq)]
pub enum LineKind<'a> {
    /// The start of a header, the return from one, or the point from which a file is a system header.
    Boundary,
    /// A `#define`, with what follows that word.
    Definition(&'a [u8]),
    /// Any other line, which may be a pragma.
    Code,
}

impl<'a> Line<'a> {
    pub fn defined_macro(&self) -> Option<&'a [u8]> {
        if let LineKind::Definition(rest) = self.kind { Some(split_word(rest).0) } else { None }
    }
}

/// Reads the output of `clang -E -dD`. Blank lines and `#undef` are left out.
pub fn read(text: &[u8]) -> Vec<Line<'_>> {
    let (mut lines, mut file, mut number, mut is_system) = (Vec::new(), &b""[..], 0, false);
    for text in text.lines_with_terminator() {
        let kind = match directive(text) {
            // A line marker is `# LINE "FILE" FLAGS`. The flag 1 opens a file, and 3 marks a system header.
            Some((digits @ [b'0'..=b'9', ..], [b'"', rest @ ..])) => {
                let (name, flags) = rest.split_at(rest.rfind_byte(b'"').unwrap_or(0));
                let is_boundary = flags.contains(&b'1') || name != file || flags.contains(&b'3') != is_system;
                (file, number, is_system) =
                    (name, digits.to_str_lossy().parse().unwrap_or(0), flags.contains(&b'3'));
                lines.extend(is_boundary.then_some(Line {
                    kind: LineKind::Boundary,
                    file,
                    number: 0,
                    is_system,
                    text: rest,
                }));
                continue;
            }
            Some((b"define", rest)) => Some(LineKind::Definition(rest)),
            Some((b"undef", _)) => None,
            _ => Some(LineKind::Code).filter(|_| !text.trim_ascii().is_empty()),
        };
        lines.extend(kind.map(|kind| Line { kind, file, number, is_system, text }));
        number = number.wrapping_add(1);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_numbers_wrap_around_after_the_largest() {
        let text = format!("# {} \"a.h\"\nfirst\nsecond\n", usize::MAX);
        let numbers: Vec<_> = read(text.as_bytes()).iter().map(|line| line.number).collect();
        assert_eq!(numbers, [0, usize::MAX, 0]);
    }
}
