//! Debian's own libraries, against a count made another way.

use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

use memchr::memmem;
use object::{Object, ObjectSymbol, read::elf::ElfFile64};

use crate::{
    need,
    support::{self, Sandbox},
    workshop::{inspect, kernels},
};

/// Finds code objects by their first bytes, takes the target from the text in each one's
/// metadata, and counts descriptor symbols. inspect does none of these.
fn count_by_searching(path: &Path) -> String {
    // SAFETY: nothing changes an installed library while the tests run.
    let library = unsafe { memmap2::Mmap::map(&File::open(path).unwrap()) }.unwrap();
    let mut counts = BTreeMap::<_, usize>::new();
    let mut count_in = |bytes: &[u8]| {
        for start in memmem::find_iter(bytes, b"\x7fELF\x02\x01\x01\x40") {
            let code = &bytes[start..];
            let triple = b"amdgcn-amd-amdhsa--";
            let name = &code[memmem::find(code, triple).unwrap() + triple.len()..];
            let name = name.split(|byte| !byte.is_ascii_graphic()).next().unwrap();
            let elf: ElfFile64 = ElfFile64::parse(code).unwrap();
            let descriptors = elf.dynamic_symbols().filter(|it| it.name_bytes().unwrap().ends_with(b".kd"));
            *counts.entry(String::from_utf8_lossy(name).into_owned()).or_default() += descriptors.count();
        }
    };
    // Bundles of version 3 that are packed with zstd, which ROCm 7's libraries have.
    let packed: Vec<_> = memmem::find_iter(&library, b"CCOB\x03\x00\x01\x00").collect();
    for start in &packed {
        let mut plain = Vec::new();
        zstd::Decoder::new(&library[start + 32..]).unwrap().single_frame().read_to_end(&mut plain).unwrap();
        count_in(&plain);
    }
    if packed.is_empty() {
        count_in(&library);
    }
    assert!(counts.len() > 3 && counts.values().all(|&count| count > 0), "{counts:?}");
    counts.iter().map(|(target, count)| format!("{target}={count}")).collect::<Vec<_>>().join(" ")
}

fn agrees_on(name: &str) -> Option<()> {
    let path = support::rocm()?.lib.join(name);
    if !path.exists() {
        return support::skip(name);
    }
    let (sandbox, expected) = (Sandbox::new(), count_by_searching(&path));
    assert_eq!(kernels(&sandbox, path.to_str()?), expected);
    let targets: Vec<_> = expected.split(' ').filter_map(|it| it.split('=').next()).collect();
    inspect(&sandbox, &format!("{} --expect {}", path.display(), targets.join(","))).quiet();
    Some(())
}

#[test]
fn rocrand() {
    agrees_on("librocrand.so.1");
}

#[test]
fn rocsparse() {
    need!(support::on_system("bookworm"));
    agrees_on("librocsparse.so.0");
}

#[test]
fn rocblas() {
    need!(support::on_recent_system());
    agrees_on("librocblas.so");
}
