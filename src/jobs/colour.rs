//! Colour in the compiler's diagnostics. A job writes to a pipe, so it cannot tell by itself whether to use any.

use std::io::{self, IsTerminal};

use anstream::adapter::strip_str;
use serde::{Deserialize, Serialize};

use crate::sys::{host::Host, stderr};

pub const OPTION: &str = "-fcolor-diagnostics";

/// What the command line asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Colour {
    Always,
    Never,
    OnTerminal,
}

impl Colour {
    pub fn is_wanted(self, host: &Host) -> bool {
        self == Self::Always
            || self == Self::OnTerminal
                && io::stderr().is_terminal()
                && host.var("TERM").is_some_and(|name| name != "dumb")
                && host.var("NO_COLOR").is_none()
    }

    /// Prints diagnostics, which may be in colour though this caller wants none.
    pub fn show(self, diagnostics: &[u8], host: &Host) {
        if !diagnostics.is_empty() {
            let shown = if self.is_wanted(host) { diagnostics } else { &strip(diagnostics) };
            stderr::write(shown);
        }
    }
}

/// Removes the colour codes. The bytes of a file name that is not UTF-8 stay as they are.
pub fn strip(text: &[u8]) -> Vec<u8> {
    if !text.contains(&0x1b) {
        return text.to_vec();
    }
    let chunks = text.utf8_chunks();
    let parts = chunks.flat_map(|chunk| strip_str(chunk.valid()).map(str::as_bytes).chain([chunk.invalid()]));
    parts.flatten().copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_colour_is_removed() {
        let coloured = b"\x1b[1mcaf\xe9\x9b/\xc3\xa9.h:1:\x1b[0m\x1b[0;1;35m\twarning\r\n";
        assert_eq!(strip(coloured), b"caf\xe9\x9b/\xc3\xa9.h:1:\twarning\r\n");
    }
}
