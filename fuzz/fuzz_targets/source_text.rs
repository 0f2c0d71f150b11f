//! Sources, headers and linker scripts.
#![no_main]

use rocwrap::fuzzing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    fuzzing::source_text(bytes);
    fuzzing::linker_script(bytes);
});
