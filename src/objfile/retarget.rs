//! Renames the processor in GPU code, and reads the names in such code. The caller has to know that the code is
//! also right for the new processor.

use bstr::ByteSlice;
use object::{
    LittleEndian as LE, Object, ObjectSection, ObjectSymbol,
    elf::{self, FileHeader64},
    read::elf::{ElfFile64, FileHeader, SectionHeader},
};

use super::{
    bitcode,
    code_object::{NOTE_METADATA, machine_number},
    outline::Outline,
};

/// The offset of `e_flags` in the ELF header. Its low byte is the processor's number.
const FLAGS_FIELD: usize = 48;
/// LLVM sorts the keys of a code object's metadata, so these two come last. The first byte of each is MessagePack's
/// header for a string of that length.
const TARGET_KEY: &[u8] = b"\xadamdhsa.target";
const VERSION_KEY: &[u8] = b"\xaeamdhsa.version";

/// Returns the file with the processor `from` renamed to `to`. Returns `None` if the names differ in length, if any
/// code is for another processor, or if the file has a hash of itself.
pub fn rename(file: &[u8], from: &str, to: &str) -> Option<Vec<u8>> {
    (from.len() == to.len()).then_some(())?;
    if file.starts_with(bitcode::MAGIC) { in_bitcode(file, from, to) } else { in_elf(file, from, to) }
}

fn in_elf(file: &[u8], from: &str, to: &str) -> Option<Vec<u8>> {
    let header = FileHeader64::<LE>::parse(file).ok()?;
    (header.e_machine(LE) == elf::EM_AMDGPU && file[FLAGS_FIELD] == machine_number(from)?).then_some(())?;
    let (mut renamed, mut has_metadata) = (file.to_vec(), false);
    renamed[FLAGS_FIELD] = machine_number(to)?;
    for section in header.sections(LE, file).ok()?.iter() {
        for note in section.notes(LE, file).ok()?.into_iter().flatten() {
            // A file with any note but the metadata is refused, because that note may be a hash of the file, as a
            // build ID is.
            let metadata = note.ok().filter(|note| note.n_type(LE).0 == NOTE_METADATA)?.desc();
            // The version is an array of two small numbers, which takes three bytes.
            let before_version = metadata[..metadata.len().checked_sub(3)?].strip_suffix(VERSION_KEY)?;
            let name = before_version.rsplit_once_str(TARGET_KEY)?.1;
            let name = &name[name.find(from)?..];
            let at = name.as_ptr().addr() - file.as_ptr().addr();
            renamed[at..at + to.len()].copy_from_slice(to.as_bytes());
            has_metadata = true;
        }
    }
    has_metadata.then_some(renamed)
}

fn in_bitcode(file: &[u8], from: &str, to: &str) -> Option<Vec<u8>> {
    let outline = Outline::read(file).filter(|outline| !outline.has_hash)?;
    let mut renamed = file.to_vec();
    for (name, start) in outline.processors {
        (name == from.as_bytes()).then_some(())?;
        for (at, (old, new)) in (start as usize..).zip(bits_of(from).zip(bits_of(to))) {
            ((file.get(at / 8)? >> (at % 8) & 1 == 1) == old).then_some(())?;
            renamed[at / 8] ^= u8::from(old != new) << (at % 8);
        }
    }
    Some(renamed)
}

/// Returns the bits in which bitcode stores a name. Each character takes twelve: its low five bits, a set bit that
/// says that more follows, and its remaining bits padded to six.
fn bits_of(name: &str) -> impl Iterator<Item = bool> {
    let letters = name.bytes().map(|letter| u16::from(letter & 31 | 32) | u16::from(letter >> 5) << 6);
    letters.flat_map(|letter| (0..12).map(move |bit| letter >> bit & 1 == 1))
}

/// The names of the symbols and sections in an object or in bitcode.
pub fn names(file: &[u8]) -> Option<Vec<Vec<u8>>> {
    if file.starts_with(bitcode::MAGIC) {
        return Some(Outline::read(file)?.names);
    }
    let elf = ElfFile64::<LE>::parse(file).ok()?;
    let symbols = elf.symbols().map(|symbol| symbol.name_bytes());
    symbols
        .chain(elf.sections().map(|section| section.name_bytes()))
        .map(|name| Some(name.ok()?.to_vec()))
        .collect()
}

/// Returns the linker's name and version from a code object's `.comment` section, such as `Debian LLD 22.1.8`.
pub fn linker(code_object: &[u8]) -> Option<&str> {
    let comment = ElfFile64::<LE>::parse(code_object).ok()?.section_by_name(".comment")?.data().ok()?;
    comment.split_str("\0").find_map(|line| line.strip_prefix(b"Linker: "))?.to_str().ok()
}
