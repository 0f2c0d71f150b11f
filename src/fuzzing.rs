//! What the targets in `fuzz/` call for the parsers that are private to this crate. No input may make one panic.

pub use crate::{
    cache::fuzzing::{cache_entry, source_text},
    jobs::fuzzing::job_listing,
};
use crate::{
    objfile::{numbering::Numbering, restamp::Restamp, retarget, splice, stamps::Stamps, use_lists},
    wrapper::rewrite::link::script,
};

/// Makes each edit that the cache and sharing make to a compiler's output, which may come from a shared store.
pub fn edited_output(file: &[u8]) {
    _ = splice::embed(file, b"GPU code");
    _ = splice::exclude(file, ".llvm.offloading");
    _ = retarget::rename(file, "gfx1030", "gfx1031");
    _ = (retarget::names(file), retarget::linker(file), use_lists::read(file));

    let mut numbering = Numbering::default();
    numbering.without_stamps(file);
    let (old, _) = numbering.finish();
    let replaced = |stamps: &[[u8; 16]]| vec![*b"0123456789abcdef"; stamps.len()];
    let new = Stamps { unit_hashes: replaced(&old.unit_hashes), checksums: replaced(&old.checksums) };
    let restamp = Restamp::between(&old, &new).expect("both have as many stamps");
    _ = [false, true].map(|is_only_linked| restamp.in_file(file.to_vec(), is_only_linked));
}

pub fn linker_script(text: &[u8]) {
    script::commands(text);
}
