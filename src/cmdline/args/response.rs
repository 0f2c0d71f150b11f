//! Response files (`@file`), which follow GCC's quoting and not the shell's.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io::{self, Read},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use crate::error::{Error, Result};

const MAX_DEPTH: usize = 64;
const MAX_FILES: usize = 65_536;
const MAX_BYTES: u64 = 256 << 20;

/// Replaces each `@file` by its words. As in clang, a nested name is relative to `cwd`, and a
/// word that names no file stays as it is.
pub fn expand(words: Vec<OsString>, cwd: &Path) -> Result<Vec<OsString>> {
    let mut expansion =
        Expansion { cwd, open: Vec::new(), files: 0, bytes: 0, words: Vec::with_capacity(words.len()) };
    expansion.add(words)?;
    Ok(expansion.words)
}

struct Expansion<'a> {
    cwd: &'a Path,
    open: Vec<PathBuf>,
    files: usize,
    bytes: u64,
    words: Vec<OsString>,
}

impl Expansion<'_> {
    fn add(&mut self, words: Vec<OsString>) -> Result<()> {
        for word in words {
            let path = match word.as_bytes() {
                [b'@', name @ ..] if !name.is_empty() => self.cwd.join(OsStr::from_bytes(name)),
                _ => {
                    self.words.push(word);
                    continue;
                }
            };
            match File::open(&path) {
                Ok(file) => self.add_file(file, path)?,
                Err(error) if error.kind() == io::ErrorKind::NotFound => self.words.push(word),
                Err(error) => return Err(Error::io("read the response file", path, error)),
            }
        }
        Ok(())
    }

    fn add_file(&mut self, file: File, path: PathBuf) -> Result<()> {
        let refuse = |why: String| Err(Error::new(format!("the response file {} {why}", path.display())));
        if self.open.contains(&path) {
            return refuse("includes itself".into());
        }
        if self.open.len() == MAX_DEPTH {
            return refuse(format!("is nested more than {MAX_DEPTH} deep"));
        }
        let mut text = Vec::new();
        file.take(MAX_BYTES - self.bytes + 1)
            .read_to_end(&mut text)
            .map_err(|error| Error::io("read the response file", &path, error))?;
        self.files += 1;
        self.bytes += text.len() as u64;
        if self.files > MAX_FILES || self.bytes > MAX_BYTES {
            return refuse(format!(
                "passes the limit of {MAX_FILES} response files or {} MiB for one command",
                MAX_BYTES >> 20
            ));
        }
        if text.contains(&0) {
            return refuse("holds a NUL byte; save it as UTF-8, not UTF-16".into());
        }
        self.open.push(path);
        self.add(split(&text))?;
        self.open.pop();
        Ok(())
    }
}

/// Splits a response file's text. `""` is an empty word, as in GCC; clang loses it.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let mut bytes = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).iter().copied();
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.get_or_insert_default().push(bytes.next().unwrap_or(byte)),
            (_, Some(open)) if byte == open => quote = None,
            (b'"' | b'\'', None) => {
                word.get_or_insert_default();
                quote = Some(byte);
            }
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.extend(word.take().map(OsString::from_vec)),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word.map(OsString::from_vec));
    words
}

/// Returns the text that `split` turns back into `words`.
pub fn quote(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_bytes() {
            if matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}
