//! Files that are cut short, corrupted or beyond the limits.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::TestRunner,
};
use rocwrap::inspect::read_bytes;

use crate::{
    made::{self, BUNDLE_MAGIC, Method},
    need,
    support::{Sandbox, seeded},
    workshop::{Workshop, inspect, json},
};

const LABEL: &str = "hipv4-amdgcn-amd-amdhsa--gfx1030";

/// One sound file for each parser.
fn samples(shop: &Workshop) -> Vec<Vec<u8>> {
    let compiled = ["", "-fgpu-rdc", "-fgpu-rdc --offload-new-driver", "--cuda-device-only"].map(|flags| {
        shop.clang("gfx1030", &format!("{flags} -c one.hip -o sample"));
        shop.read("sample")
    });
    shop.bare_code_object("gfx1030", "sample");
    let code = shop.read("sample");
    let plain = made::bundle(&[(LABEL, &code)]);
    let made = [
        made::compressed(&plain, plain.len(), 1, Method::Zlib),
        made::compressed(&plain, plain.len(), 1, Method::Zstd),
        made::compressed(&plain, plain.len(), 3, Method::Zstd),
        made::offload_binary(&[("gfx1030", &code)]),
        made::kpack("gfx1030", &["libk.so#0"]),
        made::archive("k.o/", &compiled[0]),
        code,
    ];
    compiled.into_iter().chain(made).collect()
}

fn cause(bytes: &[u8]) -> String {
    read_bytes(bytes).unwrap_err().cause
}

#[test]
fn a_file_cut_anywhere_is_damaged() {
    let shop = need!(Workshop::new());
    for (index, sample) in samples(&shop).iter().enumerate() {
        assert!(read_bytes(sample).unwrap().unwrap().has_gpu_code());
        // Shorter than the longest magic number, a file is of no known format.
        for length in BUNDLE_MAGIC.len()..sample.len() {
            let result = read_bytes(&sample[..length]);
            assert!(result.is_err(), "sample {index} cut to {length} of {}: {result:?}", sample.len());
        }
    }
}

#[test]
fn corruption_gives_an_answer_or_a_place() {
    let shop = need!(Workshop::new());
    let mut samples = samples(&shop);
    shop.clang("gfx1030", "-flto -c one.hip");
    samples.push(shop.read("one.o"));

    // Headers and tables lie near the ends of a file; the extreme values upset sums of lengths.
    let place = (any::<Index>(), select(vec![160, 1500, usize::MAX]), any::<bool>());
    let value = prop_oneof![any::<u64>(), 0..5000u64, select(vec![0, u64::MAX, 1 << 63, 1 << 31])];
    let edits = vec((place, value, select(vec![1, 2, 4, 8])), 1..4);
    let cases = (0..samples.len(), edits);
    let outcome = TestRunner::new(seeded(4000)).run(&cases, |(sample, edits)| {
        let mut bytes = samples[sample].clone();
        for ((index, reach, from_end), value, width) in edits {
            let last = bytes.len() - width;
            let distance = index.index(reach.min(last));
            let at = if from_end { last - distance } else { distance };
            bytes[at..][..width].copy_from_slice(&value.to_le_bytes()[..width]);
        }
        if let Err(error) = read_bytes(&bytes) {
            prop_assert!(error.cause.contains("offset 0x"), "{error}");
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn the_place_of_the_damage_is_named_and_other_files_are_still_read() {
    let shop = need!(Workshop::new());
    shop.clang("gfx1030", "-c one.hip two.hip");
    let mut object = shop.read("two.o");
    let bundle = memchr::memmem::find(&object, BUNDLE_MAGIC).unwrap();
    object[bundle] = b'!';
    shop.write("libk.a", made::archive("two.o/", &object));

    let place = format!("libk.a: damaged at member two.o, section .hip_fatbin, offset {:#x}:", 68 + bundle);
    let outcome = inspect(&shop, "libk.a one.o --expect gfx1030").code(2).fails_with(&[&place]);
    assert!(outcome.stdout.contains("one.o: object") && !outcome.stdout.contains("ok:"));
    assert_eq!(json(&shop, "libk.a")["errors"][0]["path"], "libk.a");
}

#[test]
fn a_label_that_contradicts_its_code_is_damage() {
    let shop = need!(Workshop::new());
    shop.bare_code_object("gfx1010", "code");
    assert!(cause(&made::bundle(&[(LABEL, &shop.read("code"))])).contains("it holds code for gfx1010"));
}

#[test]
fn a_bitcode_block_must_have_the_length_it_claims() {
    let shop = need!(Workshop::new());
    shop.clang("gfx1030", "--cuda-device-only --no-gpu-bundle-output -emit-llvm -c one.hip -o k.bc");
    let mut bitcode = shop.read("k.bc");
    // The module follows the block that names the producer. Each has its length in its second word.
    let module_length = 12 + 4 * usize::from(bitcode[8]) + 4;
    bitcode[module_length] ^= 1;
    assert!(cause(&bitcode).contains("does not have the length it claims"));
}

#[test]
fn huge_claims_are_refused() {
    let with_word = |at: usize| {
        let mut bundle = made::bundle(&[(LABEL, b"code")]);
        bundle[at..][..8].copy_from_slice(&(1u64 << 60).to_le_bytes());
        cause(&bundle)
    };
    assert!(with_word(24).contains("entries; the limit is 4096"));
    assert!(with_word(32).contains("past the end"));
    assert!(with_word(40).contains("but only 4 are left"));
    assert!(with_word(48).contains("label claims"));

    let empty = made::bundle(&[]);
    assert!(cause(&made::compressed(&empty, 1 << 60, 3, Method::Zstd)).contains("cannot unpack to"));
    let mut padded = made::compressed(&empty, 17 << 30, 3, Method::Zstd);
    padded.resize(1 << 20, 0);
    padded[8..16].copy_from_slice(&(1u64 << 20).to_le_bytes());
    assert!(cause(&padded).contains("the limit is 16 GiB"));
}

#[test]
fn a_compressed_bundle_must_have_the_size_it_claims() {
    let plain = [made::bundle(&[]), vec![0; 100]].concat();
    for method in [Method::Zlib, Method::Zstd] {
        assert!(cause(&made::compressed(&plain, plain.len() + 1, 2, method)).contains("ends before"));
        assert!(cause(&made::compressed(&plain, plain.len() - 1, 2, method)).contains("more than"));
        // The decoder's context is reused, so the two failures above must not affect this read.
        assert!(read_bytes(&made::compressed(&plain, plain.len(), 2, method)).is_ok());
    }
}

#[test]
fn entries_that_share_their_data_are_refused() {
    let spirv = ("hip-spirv64-amd-amdhsa--amdgcnspirv", b"\x03\x02\x23\x07".as_slice());
    let mut bundle = made::bundle(&[spirv, spirv]);
    bundle.copy_within(32..40, 32 + 24 + spirv.0.len());
    assert!(cause(&bundle).contains("overlaps"));
}

#[test]
fn archives_nest_only_so_deep() {
    let nested = |depth| (0..depth).fold(b"text".to_vec(), |inner, _| made::archive("a/", &inner));
    assert!(read_bytes(&nested(8)).is_ok());
    assert!(cause(&nested(9)).contains("nested over 8 deep"));
}

#[test]
fn input_that_cannot_be_read_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("wheel.whl", "PK\x03\x04");
    sandbox.write("package.deb", made::archive("debian-binary", b"2.0\n"));
    sandbox.write("tree/kernel.hsaco", "");
    sandbox.write("gone.a", format!("!<thin>\n{:<48}{:<10}`\n", "gone.o/", 4));
    sandbox.write("self.a", format!("!<thin>\n{:<48}{:<10}`\n", "self.a/", 4));
    nix::unistd::mkfifo(&sandbox.path("pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();

    for (path, says) in [
        ("absent", "cannot read absent"),
        ("pipe", "not a regular file"),
        ("wheel.whl", "unpack it"),
        ("package.deb", "unpack it"),
        ("tree", "kernel.hsaco: damaged at offset 0x0: the code object is empty"),
        ("gone.a", "cannot open member gone.o"),
        ("self.a", "a thin archive cannot be a member"),
    ] {
        inspect(&sandbox, path).code(2).fails_with(&[says]);
    }
}
