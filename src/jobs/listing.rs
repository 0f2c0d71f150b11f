//! The commands that clang prints for `-###`.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{
    compile::Compile,
    stop::{Bypass, Stop},
};
use crate::cmdline::run;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub commands: Vec<Vec<OsString>>,
    /// The other lines: the version, config files and the driver's own warnings.
    pub notes: Vec<u8>,
}

impl Listing {
    pub fn has_warnings(&self) -> bool {
        self.notes.contains_str("warning: ")
    }
}

/// Runs the driver with `-###`. The listed commands have their temporary files in `scratch`.
pub fn ask_driver(compile: &Compile, scratch: &Path) -> Result<Listing, Stop> {
    let mut env = compile.environment(scratch);
    // The driver is too brief to gain by a larger heap.
    env.retain(|(name, _)| *name != "GLIBC_TUNABLES");
    let mut driver = run::command_in(&compile.plan.program, &env);
    driver.arg("-###").args(run::shortened(&compile.plan.args)?);
    let listing =
        parse(&compile.local.query(driver)?.require_success()?.stderr).ok_or(Bypass::UnknownJobs)?;
    // Before release 17, an error in the arguments leaves the status of `-###` at 0.
    if listing.notes.contains_str("error: ") { Err(Bypass::ToolFailed.into()) } else { Ok(listing) }
}

/// A command is a line that starts with a space and a quoted word.
pub fn parse(mut text: &[u8]) -> Option<Listing> {
    let mut listing = Listing::default();
    while !text.is_empty() {
        let is_command = text.starts_with(b" \"");
        let mut words = Vec::new();
        while let Some(rest) = text.strip_prefix(b" ").filter(|_| is_command) {
            let (word, rest) = word(rest)?;
            words.push(word);
            text = rest;
        }
        let (line, rest) = text.split_at(text.find_byte(b'\n').map_or(text.len(), |end| end + 1));
        if is_command {
            listing.commands.push(words);
        } else {
            listing.notes.extend_from_slice(line);
        }
        text = rest;
    }
    Some(listing)
}

fn word(text: &[u8]) -> Option<(OsString, &[u8])> {
    let Some(mut rest) = text.strip_prefix(b"\"") else {
        // The linker wrapper quotes only the program.
        let (word, rest) = text.split_at(text.find_byteset(" \n").unwrap_or(text.len()));
        return Some((OsStr::from_bytes(word).into(), rest));
    };
    let mut word = Vec::new();
    loop {
        match rest {
            [] => return None,
            [b'"', after @ ..] => return Some((OsString::from_vec(word), after)),
            [b'\\', byte, after @ ..] | [byte, after @ ..] => {
                word.push(*byte);
                rest = after;
            }
        }
    }
}

/// The path on each line that starts with `label`.
pub fn labelled<'a>(notes: &'a [u8], label: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    notes.lines().filter_map(|line| Some(OsStr::from_bytes(line.strip_prefix(label.as_bytes())?).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_word_may_hold_anything() {
        let listing =
            parse(b"clang version 21\n \"cc\" \"-DA=\\\"x\n \\\\y\\$\" \"\"\n \"ld\" -o a\n").unwrap();
        assert_eq!(listing.commands, [vec!["cc", "-DA=\"x\n \\y$", ""], vec!["ld", "-o", "a"]]);
        assert_eq!(listing.notes, b"clang version 21\n");
    }
}
