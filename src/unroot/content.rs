//! Replaces the paths of generated roots in the bytes of one file.

use super::{
    elf,
    leak::{Stuck, with_real_paths},
    packed,
    roots::Roots,
};

const IN_BINARY_DATA: &str = "it is part of the file's binary data";
const IN_COMPRESSED_DATA: &str = "it is inside compressed data";
/// Compressed data is followed to this depth, which reaches the GPU code of a library in a wheel.
const MAX_NESTING: u32 = 2;

pub struct Repair {
    /// The first path of a root that the content held.
    pub named: String,
    /// The new content of a text, whose length may change. Binary content is changed in place, and gives `None`.
    pub text: Option<Vec<u8>>,
}

/// Returns `None` if the content names no root.
pub fn mend(bytes: &mut [u8], roots: &mut Roots) -> Result<Option<Repair>, Stuck> {
    mend_nested(bytes, roots, 0)
}

pub fn mend_text(text: &[u8], roots: &mut Roots) -> Result<Option<Repair>, Stuck> {
    let leaks = roots.leaks(text);
    let Some(first) = leaks.first() else { return Ok(None) };
    Ok(Some(Repair { named: first.named.clone(), text: Some(with_real_paths(text, &leaks)?) }))
}

fn mend_nested(bytes: &mut [u8], roots: &mut Roots, depth: u32) -> Result<Option<Repair>, Stuck> {
    // Compressed data is only searched. Packing it again would break checksums, such as a wheel's RECORD.
    if depth < MAX_NESTING {
        for mut part in packed::parts(bytes) {
            if let Ok(Some(Repair { named, .. })) | Err(Stuck { named, .. }) =
                mend_nested(&mut part, roots, depth + 1)
            {
                return Err(Stuck { named, obstacle: IN_COMPRESSED_DATA });
            }
        }
    }
    if !bytes.contains(&0) {
        return mend_text(bytes, roots);
    }
    let mended = elf::mend(bytes, roots)?;
    match roots.leaks(bytes).first() {
        Some(remaining) => Err(remaining.stuck(IN_BINARY_DATA)),
        None => Ok(mended.map(|named| Repair { named, text: None })),
    }
}
