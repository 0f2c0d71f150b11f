//! Replaces the content of a section in a relocatable object, above all the placeholder for a host object's GPU code.

use object::{
    LittleEndian as LE,
    elf::{self, FileHeader64, SectionHeader64},
    read::elf::{FileHeader, SectionHeader, Sym},
};

use super::sections::FATBIN;

/// The host pass embeds this in place of the GPU code. Like a real bundle it has NULs inside and an odd size, so
/// that LLVM emits the two in the same way.
pub const PLACEHOLDER: &[u8] = b"rocwrap\0will\0put\0the\0GPU\0code\0in\0the\0place\0of\0this\0text\x01\x02";

/// The offset of `e_shoff` in the ELF header. The next three are offsets in a section's header.
const SECTION_TABLE_FIELD: usize = 0x28;
const FLAGS_FIELD: usize = 0x08;
const OFFSET_FIELD: usize = 0x18;
const SIZE_FIELD: usize = 0x20;
const SHF_EXCLUDE: usize = 0x8000_0000;

/// Replaces the placeholder by `fatbin`. Returns `None` unless the result is certain to be the object that clang
/// would have written.
pub fn embed(object: &[u8], fatbin: &[u8]) -> Option<Vec<u8>> {
    let header = FileHeader64::<LE>::parse(object).ok()?;
    let sections = header.sections(LE, object).ok()?;
    let copies = memchr::memmem::find_iter(object, PLACEHOLDER).count();
    let Some((index, section)) = sections.section_by_name(LE, FATBIN.as_bytes()) else {
        // A source with no kernel or device variable embeds nothing.
        return (copies == 0).then(|| object.to_vec());
    };
    let old = section.data(LE, object).ok()?;
    // Some releases of clang end the section with a NUL, which is kept.
    let new = [fatbin, old.strip_prefix(PLACEHOLDER).filter(|rest| matches!(rest, [] | [0]))?].concat();
    let symbols = sections.symbols(LE, object, elf::SHT_SYMTAB).ok()?;
    let states_the_size = symbols.enumerate().any(|(number, symbol)| {
        symbols.symbol_section(LE, symbol, number) == Ok(Some(index))
            && (symbol.st_size(LE), symbol.st_value(LE)) != (0, 0)
    });
    let headers = sections.iter().as_slice();
    // The object is first laid out with its old content. If that does not reproduce it, this compiler lays objects
    // out differently, and the edit is refused.
    let is_understood = copies == 1 && !states_the_size && lay_out(object, headers, index.0, old)? == object;
    is_understood.then(|| lay_out(object, headers, index.0, &new))?
}

/// Returns the object with the named section emptied, and marked so that a linker leaves it out.
pub fn exclude(object: &[u8], name: &str) -> Option<Vec<u8>> {
    let sections = FileHeader64::<LE>::parse(object).ok()?.sections(LE, object).ok()?;
    let (index, headers) = (sections.section_by_name(LE, name.as_bytes())?.0.0, sections.iter().as_slice());
    let mut file = lay_out(object, headers, index, &[])?;
    let header = file.len() - size_of_val(&headers[index..]);
    set(&mut file, header + FLAGS_FIELD, SHF_EXCLUDE);
    Some(file)
}

/// Returns the object with `content` in the section `replaced`. The sections keep their order, and each goes to the
/// next offset that its alignment allows.
fn lay_out(
    object: &[u8],
    headers: &[SectionHeader64<LE>],
    replaced: usize,
    content: &[u8],
) -> Option<Vec<u8>> {
    let mut order = Vec::with_capacity(headers.len());
    for (index, header) in headers.iter().enumerate().skip(1) {
        let data = if index == replaced { content } else { header.data(LE, object).ok()? };
        order.push((header.sh_offset(LE), !data.is_empty(), index, data));
    }
    order.sort_by_key(|(offset, has_data, index, _)| (*offset, *has_data, *index));
    let mut file = object[..size_of::<FileHeader64<LE>>()].to_vec();
    let mut table = object::bytes_of_slice(headers).to_vec();
    let field = |index: usize, field: usize| index * size_of::<SectionHeader64<LE>>() + field;
    // Only a damaged object, with a huge alignment or with sections that overlap, grows beyond this size.
    let limit = 2 * object.len() + content.len();
    for (_, _, index, data) in order {
        let offset = file.len().checked_next_multiple_of(headers[index].sh_addralign(LE).max(1) as usize);
        file.resize(offset.filter(|offset| *offset <= limit)?, 0);
        set(&mut table, field(index, OFFSET_FIELD), file.len());
        file.extend_from_slice(data);
    }
    set(&mut table, field(replaced, SIZE_FIELD), content.len());
    let table_offset = file.len().next_multiple_of(8);
    file.resize(table_offset, 0);
    set(&mut file, SECTION_TABLE_FIELD, table_offset);
    file.append(&mut table);
    Some(file)
}

fn set(bytes: &mut [u8], at: usize, value: usize) {
    bytes[at..at + 8].copy_from_slice(&(value as u64).to_le_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns an object whose only section is `.s`, the table of section names.
    fn object_with_alignment(alignment: usize) -> Vec<u8> {
        const SECTION: usize = 72 + 64;
        let mut object = vec![0; SECTION + 64];
        object[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
        set(&mut object, SECTION_TABLE_FIELD, 72);
        // These are the size of a section's header, the number of sections, and the index of the table of names.
        object[0x3a..0x40].copy_from_slice(&[64, 0, 2, 0, 1, 0]);
        object[65..67].copy_from_slice(b".s");
        object[SECTION] = 1;
        for (field, value) in [(4, 3), (OFFSET_FIELD, 64), (SIZE_FIELD, 4), (0x30, alignment)] {
            set(&mut object, SECTION + field, value);
        }
        object
    }

    #[test]
    fn a_huge_alignment_is_refused() {
        assert_eq!(exclude(&object_with_alignment(8), ".s").map(|object| object.len()), Some(64 + 2 * 64));
        for alignment in [1 << 40, usize::MAX] {
            assert_eq!(exclude(&object_with_alignment(alignment), ".s"), None);
        }
    }
}
