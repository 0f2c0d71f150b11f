//! Quoting and splitting undo each other, and so do parsing and printing the words.
#![no_main]

use rocwrap::cmdline::args::{self, response};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let words = response::split(text);
    assert_eq!(response::split(&response::quote(&words)), words);
    assert_eq!(args::print(args::parse(words.clone())), words);
});
