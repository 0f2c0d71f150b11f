//! Small text files, and text for shells.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, Read},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use crate::error::{Error, Result};

const MAX_BYTES: u64 = 1 << 20;

/// Reads a settings file, without its byte-order mark and with LF for every line end. `None` if there is no such file.
pub fn read(path: impl AsRef<Path>) -> Result<Option<String>> {
    let path = path.as_ref();
    let mut text = String::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text)) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(Error::io("read", path, error).remedy("save the file as UTF-8"))
        }
        Err(error) => Err(Error::io("read", path, error)),
        Ok(size) if size as u64 > MAX_BYTES => {
            Err(Error::new(format!("{} is larger than 1 MiB", path.display())))
        }
        Ok(_) => Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))),
    }
}

/// Quotes the words as one line, which sh and fish split back into the same words.
pub fn shell_line<W: AsRef<OsStr>>(words: impl IntoIterator<Item = W>) -> Vec<u8> {
    let words: Vec<W> = words.into_iter().collect();
    let quoter = shlex::bytes::Quoter::new().allow_nul(true);
    quoter.join(words.iter().map(|word| word.as_ref().as_bytes())).expect("NUL is allowed")
}

/// Like `shell_line`, but returns text for a message, in which invalid UTF-8 is replaced.
pub fn shown<W: AsRef<OsStr>>(words: impl IntoIterator<Item = W>) -> String {
    String::from_utf8_lossy(&shell_line(words)).into_owned()
}

/// Returns the numbers in a name, by which versions are ordered: `rocm-10.0` follows `rocm-7.2`.
pub fn numbers(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// Puts a number before a noun, as in "1 file" and "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
