//! Any file gives a report or an error.
#![no_main]

use std::io::sink;

use rocwrap::report::{self, Summary, html, perfetto};

libfuzzer_sys::fuzz_target!(|trace: &[u8]| {
    if let Ok(build) = report::read(trace) {
        html::write(&build, &Summary::of(&build), &mut sink()).unwrap();
        perfetto::write(&build, &mut sink()).unwrap();
    }
});
