//! Dependency files, in the dialect of make that clang writes.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs, io, mem,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::job::Job;
use crate::sys::paths::without_dot;

const MAX_COLUMNS: usize = 75;
/// The target of the rule in a list that only rocwrap reads.
const LIST_TARGET: &str = "inputs";

/// The dependency file that the user has asked for.
#[derive(Clone, Debug, Default)]
pub struct Depfile {
    pub path: PathBuf,
    pub source: PathBuf,
    /// The rule's targets, already quoted for make.
    pub targets: Vec<OsString>,
    /// The files of `-fdepfile-entry`, which are listed before those that were read.
    pub entries: Vec<OsString>,
    /// This is true for `-MD`, and false for `-MMD`.
    pub lists_system_headers: bool,
    /// `-MP` adds an empty rule for each header.
    pub has_phony_rules: bool,
}

/// The prerequisites of the first rule.
pub fn parse(text: &[u8]) -> Vec<OsString> {
    let mut rest = text.split_once_str(": ").unwrap_or_default().1;
    let (mut names, mut name) = (Vec::new(), Vec::new());
    loop {
        let (part, length) = match rest {
            [] | [b'\n', ..] => (None, 0),
            [b'\\', b'\n', ..] => (None, 2),
            [b' ', ..] => (None, 1),
            [b'\\', b' ' | b'#', ..] | [b'$', b'$', ..] => (Some(&rest[1..2]), 2),
            [_, after @ ..] => {
                let plain =
                    1 + after.iter().take_while(|byte| !matches!(byte, b' ' | b'\n' | b'\\' | b'$')).count();
                (Some(&rest[..plain]), plain)
            }
        };
        match part {
            Some(part) => name.extend_from_slice(part),
            None if !name.is_empty() => names.push(OsString::from_vec(mem::take(&mut name))),
            None => {}
        }
        if length == 0 {
            return names;
        }
        rest = &rest[length..];
    }
}

/// The options with which a pass lists the files that it reads in `list`.
pub fn list_options(list: &Path) -> [OsString; 4] {
    ["-MT".into(), LIST_TARGET.into(), "-dependency-file".into(), list.into()]
}

/// Writes the list of files that a job would have written, if the job has a `depfile`.
pub fn write_list(job: &Job, files: &[OsString]) -> io::Result<()> {
    let list = Depfile { targets: vec![LIST_TARGET.into()], ..Depfile::default() };
    job.depfile.as_ref().map_or(Ok(()), |path| fs::write(path, list.render(files)))
}

impl Depfile {
    /// Lists each input once, wrapping lines where clang does.
    pub fn render(&self, inputs: &[OsString]) -> Vec<u8> {
        let mut seen = HashSet::with_capacity(inputs.len());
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
            push_quoted(&mut text, input.as_bytes());
            columns += input.len() + 1;
        }
        text.push(b'\n');
        let source = without_dot(&self.source);
        for input in inputs.iter().filter(|input| self.has_phony_rules && Path::new(input) != source) {
            push_quoted(&mut text, input.as_bytes());
            text.extend_from_slice(b":\n");
        }
        text
    }
}

fn push_quoted(text: &mut Vec<u8>, mut name: &[u8]) {
    while let Some(at) = name.find_byteset(" #$") {
        text.extend_from_slice(&name[..at]);
        text.extend([if name[at] == b'$' { b'$' } else { b'\\' }, name[at]]);
        name = &name[at + 1..];
    }
    text.extend_from_slice(name);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_names_survive_a_round_trip() {
        let long = "long/".repeat(20);
        let names = ["a.hip", "my dir/a#1.h", "$x:y.h", &long].map(OsString::from);
        let depfile = Depfile { targets: vec!["a:b.o".into()], has_phony_rules: true, ..Depfile::default() };
        assert_eq!(parse(&depfile.render(&[names.clone(), names.clone()].concat())), names);
    }
}
