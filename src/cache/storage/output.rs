//! The stored form of a job's output, which other tools go on to read.

use object::{
    LittleEndian as LE,
    elf::{FileHeader64, SectionHeader64},
    read::elf::{FileHeader, SectionHeader},
};

use super::entry::MAX_SIZE;

/// Room for the alignment of variables on huge pages.
const MAX_PADDING: u64 = 64 << 20;

pub fn pack(output: &[u8]) -> Option<Vec<u8>> {
    zstd::bulk::compress(output, 1).ok()
}

/// Accepts only ELF, bitcode, and the empty output of a check for GPU code. The linker would take other content for a
/// script, which can name any file.
pub fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok()?.filter(|size| *size <= MAX_SIZE)?;
    let mut output = Vec::new();
    output.try_reserve_exact(size as usize).ok()?;
    zstd::bulk::Decompressor::new().ok()?.decompress_to_buffer(packed, &mut output).ok()?;
    (output.is_empty() || output.starts_with(b"BC\xc0\xde") || is_plausible_elf(&output)).then_some(output)
}

/// Whether the sections with their alignments come to about the file's size. The host's object is laid out anew
/// around the GPU code, and a forged alignment would have that take any amount of memory.
fn is_plausible_elf(file: &[u8]) -> bool {
    // Objects of another class or byte order are never laid out anew.
    let Some(header) = FileHeader64::<LE>::parse(file).ok().filter(|header| header.is_little_endian()) else {
        return file.starts_with(b"\x7fELF");
    };
    header.section_headers(LE, file).is_ok_and(|sections| {
        let extent = |section: &SectionHeader64<LE>| {
            section.file_range(LE).map_or(0, |(_, size)| size).saturating_add(section.sh_addralign(LE))
        };
        sections.iter().map(extent).fold(0, u64::saturating_add) <= 2 * file.len() as u64 + MAX_PADDING
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_linker_script_or_a_forged_alignment_is_a_miss() {
        let is_accepted = |output: &[u8]| unpack(&pack(output).unwrap()).is_some_and(|back| back == output);
        let mut elf = fs::read("/bin/sh").unwrap();
        assert!(is_accepted(&elf) && is_accepted(b"BC\xc0\xde"));
        assert!(!is_accepted(b"INPUT(/dev/zero)"));
        let table = FileHeader64::<LE>::parse(&*elf).unwrap().e_shoff(LE) as usize;
        let alignment = table + std::mem::offset_of!(SectionHeader64<LE>, sh_addralign);
        elf[alignment..][..8].copy_from_slice(&(1u64 << 40).to_le_bytes());
        assert!(!is_accepted(&elf));
    }
}
