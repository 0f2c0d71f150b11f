//! A list that parses means the same once it is printed.
#![no_main]

use rocwrap::target::{join, parse_items};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(items) = parse_items(text) {
        assert_eq!(parse_items(&join(&items, ",")), Ok(items));
    }
});
