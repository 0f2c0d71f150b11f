//! The edits to objects, code objects and bitcode.
#![no_main]

use rocwrap::fuzzing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzzing::edited_output(bytes));
