//! ELF files, archives, bundles, offload binaries, packs and bitcode.
#![no_main]

use rocwrap::inspect;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match inspect::read_bytes(bytes) {
        Ok(_) => _ = inspect::bundles_for_link(bytes),
        Err(error) => assert!(error.cause.contains("offset 0x"), "no place in: {error}"),
    }
});
