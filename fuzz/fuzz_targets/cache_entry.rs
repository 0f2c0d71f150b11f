//! Every stored type, its packed outputs, and moving it to another directory.
#![no_main]

use rocwrap::fuzzing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzzing::cache_entry(bytes));
