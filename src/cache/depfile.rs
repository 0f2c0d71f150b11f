//! Dependency files, in the dialect of make that clang writes.

use std::{
    collections::HashSet,
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::Path,
};

const MAX_COLUMNS: usize = 75;

/// The dependency file that the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub path: OsString,
    /// Already quoted for make.
    pub targets: Vec<OsString>,
    /// `-fdepfile-entry`: files that are listed before those that were read.
    pub entries: Vec<OsString>,
    /// `-MP`.
    pub phony: bool,
}

/// The prerequisites of a file with one rule, whose target has no colon.
pub fn parse(text: &[u8]) -> Vec<OsString> {
    let mut rest = text.splitn(2, |byte| *byte == b':').nth(1).unwrap_or_default();
    let mut names = vec![Vec::new()];
    loop {
        let (byte, length) = match rest {
            [] => break,
            [b'\\', b'\n', ..] => (None, 2),
            [b' ' | b'\n', ..] => (None, 1),
            [b'\\', byte @ (b' ' | b'#'), ..] | [b'$', byte @ b'$', ..] => (Some(*byte), 2),
            [byte, ..] => (Some(*byte), 1),
        };
        match (byte, names.last_mut()) {
            (Some(byte), Some(name)) => name.push(byte),
            _ => names.push(Vec::new()),
        }
        rest = &rest[length..];
    }
    names.into_iter().filter(|name| !name.is_empty()).map(OsString::from_vec).collect()
}

impl Request {
    /// Lists each input once, wrapping lines where clang does.
    pub fn render<'a>(&'a self, source: &Path, inputs: impl IntoIterator<Item = &'a OsString>) -> Vec<u8> {
        let mut seen = HashSet::new();
        let inputs: Vec<_> = self.entries.iter().chain(inputs).filter(|input| seen.insert(*input)).collect();
        let (mut text, mut columns) = (Vec::new(), 0);
        for target in &self.targets {
            let gap: &[u8] = match columns {
                0 => b"",
                _ if columns + target.len() + 2 > MAX_COLUMNS => b" \\\n  ",
                _ => b" ",
            };
            columns = target.len() + if gap.len() > 1 { 2 } else { columns + gap.len() };
            text.extend([gap, target.as_bytes()].concat());
        }
        text.push(b':');
        columns += 1;
        for input in &inputs {
            if columns + input.len() + 3 > MAX_COLUMNS {
                text.extend_from_slice(b" \\\n ");
                columns = 2;
            }
            text.push(b' ');
            text.extend(quoted(input.as_bytes()));
            columns += input.len() + 1;
        }
        text.push(b'\n');
        let source = source.strip_prefix(".").unwrap_or(source);
        for input in inputs.iter().filter(|input| self.phony && Path::new(input) != source) {
            text.extend(quoted(input.as_bytes()).chain(*b":\n"));
        }
        text
    }
}

fn quoted(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().flat_map(|&byte| {
        let escape = match byte {
            b' ' | b'#' => Some(b'\\'),
            b'$' => Some(b'$'),
            _ => None,
        };
        escape.into_iter().chain([byte])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_names_survive_a_round_trip() {
        let long = "long/".repeat(20);
        let names = ["a.hip", "my dir/a#1.h", "$x:y.h", &long].map(OsString::from);
        let request = Request { targets: vec!["a.o".into()], ..Request::default() };
        assert_eq!(parse(&request.render("a.hip".as_ref(), names.iter().chain(&names))), names);
    }
}
