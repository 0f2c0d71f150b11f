//! What clang prints: its jobs, dependency files, diagnostics and IR.
#![no_main]

use rocwrap::fuzzing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fuzzing::job_listing(bytes));
