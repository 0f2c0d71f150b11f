//! Messages for the user. `eprintln!` panics when stderr is a full disk or a closed pipe; these never do.

use std::{
    fmt::Display,
    io::{self, Write},
};

pub fn write(text: impl AsRef<[u8]>) {
    _ = io::stderr().write_all(text.as_ref());
}

/// Prints `rocwrap: MESSAGE` in one write, so that the lines of parallel compiles do not mix.
pub fn say(message: impl Display) {
    write(format!("rocwrap: {message}\n"));
}
