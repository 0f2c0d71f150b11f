//! Rebuilds the string table in which LLVM keeps the names of both an object's sections and its symbols.

use std::collections::BTreeMap;

use object::{
    LittleEndian as LE,
    elf::{self, FileHeader64, SectionHeader64, Sym64},
    read::elf::{FileHeader, SectionHeader},
};

/// Returns `copy` with the string table that LLVM would have written if each name in `object` had passed through
/// `rename`. Returns `None` if that table differs in size from the present one.
pub fn rebuild(object: &[u8], mut copy: Vec<u8>, rename: &dyn Fn(&[u8]) -> Vec<u8>) -> Option<Vec<u8>> {
    let header = FileHeader64::<LE>::parse(object).ok()?;
    let sections = header.sections(LE, object).ok()?;
    let symbols = sections.symbols(LE, object, elf::SHT_SYMTAB).ok()?;
    (header.shstrndx(LE, object).ok()? as usize == symbols.string_section().0).then_some(())?;
    let (start, size) = sections.section(symbols.string_section()).ok()?.file_range(LE)?;

    // Both a section's header and a symbol start with the offset of their name.
    let first_symbol = sections.section(symbols.section()).ok()?.sh_offset(LE) as usize;
    let of_sections = (0..sections.len())
        .map(|index| header.e_shoff(LE) as usize + index * size_of::<SectionHeader64<LE>>());
    let of_symbols = (0..symbols.len()).map(|index| first_symbol + index * size_of::<Sym64<LE>>());
    let mut by_ending = BTreeMap::<Vec<u8>, Vec<usize>>::new();
    for field in of_sections.chain(of_symbols) {
        let mut name =
            rename(symbols.strings().get(u32::from_le_bytes(*object[field..].first_chunk()?)).ok()?);
        name.reverse();
        by_ending.entry(name).or_default().push(field);
    }
    by_ending.remove(&[][..]);

    // LLVM sorts the names by their endings, so that a name which is the suffix of another can share its bytes.
    let (mut table, mut previous) = (vec![0], &[][..]);
    for (reversed, fields) in by_ending.iter().rev() {
        if !previous.starts_with(reversed) {
            table.extend(reversed.iter().rev().chain(&[0]));
            previous = reversed;
        }
        let offset = (table.len() - 1 - reversed.len()) as u32;
        fields.iter().for_each(|field| copy[*field..][..4].copy_from_slice(&offset.to_le_bytes()));
    }
    (table.len() as u64 == size).then_some(())?;
    copy.get_mut(start as usize..)?.get_mut(..table.len())?.copy_from_slice(&table);
    Some(copy)
}
