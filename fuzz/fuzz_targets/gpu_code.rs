//! ELF files, archives, bundles, offload binaries, packs and bitcode.
#![no_main]

use rocwrap::inspect;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match inspect::read_bytes(bytes) {
        Ok(Some(contents)) => {
            let all = contents.targets();
            assert!(inspect::unlinked_targets(bytes).unwrap().iter().all(|target| all.contains(target)));
        }
        Ok(None) => {}
        Err(error) => assert!(error.cause.contains("offset 0x"), "no place in: {error}"),
    }
});
