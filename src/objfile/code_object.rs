//! An AMDGPU code object: the target from the ELF header, the kernels from the metadata notes.

use object::{
    LittleEndian as LE,
    elf::{self, NoteHeader32, Sym64},
};
use serde::Deserialize;

use super::{
    elf::Elf,
    label::{parse_target, target_in},
    span::{Parsed, Parts, Span},
};
use crate::{
    objfile::model::{Code, Form},
    target::Target,
};

static PROCESSORS: &[&str] = table!("elf_machines.processors");
#[allow(clippy::needless_update, reason = "build.rs writes every row in one way")]
static DISTANT: &[Row] = table!("elf_machines.distant");
const FIRST_PROCESSOR: u8 = 0x20;

struct Row {
    number: u8,
    name: &'static str,
}

impl Row {
    const BLANK: Self = Self { number: 0, name: "" };
}

const OS_ABI_HSA: u8 = 64;
/// This limit is far above real files: Tensile writes a note for each kernel, some thousands in all.
const MAX_NOTES: u32 = 1 << 20;
pub const NOTE_METADATA: u32 = 32;
/// Code object version 2 has no kernel descriptors, and marks a kernel by this symbol type.
const SYMBOL_HSA_KERNEL: u8 = 10;

/// Reads a code object. The target in `label` is used if the header's processor number is not in rocwrap's
/// table.
pub fn read(span: Span, label: Option<&Target>) -> Parsed<Code> {
    let elf = Elf::parse(span)?.filter(Elf::is_gpu_code);
    let elf = elf.ok_or_else(|| span.damage(0, "this ELF file is not AMD GPU code"))?;
    let ident = &elf.header.e_ident;
    let version = (ident.os_abi.0 == OS_ABI_HSA).then(|| ident.abi_version.saturating_add(2));
    let metadata = metadata_notes(&elf)?;
    let target = match (header_target(&elf, version), label, metadata.first()) {
        (Some(target), ..) => target,
        (None, Some(label), _) => label.clone(),
        (None, None, Some(&note)) => metadata_target(note)?,
        (None, None, None) => return Err(span.damage(48, "the processor's number is unknown")),
    };
    let kernels = match listed_kernels(&metadata)? {
        Some(count) => count,
        None => kernel_symbols(&elf)?,
    };
    Ok(Code {
        target,
        form: if elf.is_relocatable() { Form::Relocatable } else { Form::CodeObject },
        version,
        kernels: Some(kernels),
        size: span.len,
    })
}

fn header_target(elf: &Elf, version: Option<u8>) -> Option<Target> {
    let flags = elf.header.e_flags.get(LE).0;
    let index = (flags as u8).checked_sub(FIRST_PROCESSOR)?;
    let distant = || DISTANT.iter().find(|row| row.number == flags as u8).map(|row| &row.name);
    let processor = PROCESSORS.get(usize::from(index)).or_else(distant).filter(|name| !name.is_empty())?;
    // Each feature has two bits: 0 is "unsupported", 1 "either", 2 "off" and 3 "on". Headers before version 4
    // cannot say "either", so their features are not read.
    let setting = |bits: u32| (version >= Some(4) && bits & 2 != 0).then_some(bits & 1 != 0);
    let target =
        Target { processor: String::new(), sramecc: setting(flags >> 10), xnack: setting(flags >> 8) };
    Some(target.moved_to(processor))
}

/// The low byte of `e_flags` in a code object for this processor.
pub fn machine_number(processor: &str) -> Option<u8> {
    let near =
        PROCESSORS.iter().position(|name| *name == processor).map(|index| index as u8 + FIRST_PROCESSOR);
    near.or_else(|| DISTANT.iter().find(|row| row.name == processor).map(|row| row.number))
}

fn metadata_target(note: Span) -> Parsed<Target> {
    #[derive(Deserialize)]
    struct Metadata {
        #[serde(rename = "amdhsa.target")]
        triple_and_target: String,
    }
    let metadata: Metadata = note.message_pack("the metadata")?;
    let text = &metadata.triple_and_target;
    parse_target(target_in(text).unwrap_or(text), note)
}

/// Finds the MessagePack documents that describe the kernels. There is one for each object that was linked in.
fn metadata_notes<'a>(elf: &Elf<'a>) -> Parsed<Vec<Span<'a>>> {
    // A linked file is read by its segments. Their table is at the front, so little of a compressed file has to
    // be unpacked.
    let ranges: Vec<_> = if elf.is_relocatable() {
        let sections = elf.sections()?.into_iter();
        let notes = sections.filter(|it| it.sh_type.get(LE) == elf::SHT_NOTE);
        notes.map(|it| (it.sh_offset, it.sh_size)).collect()
    } else {
        let segments = elf.segments()?.into_iter();
        let notes = segments.filter(|it| it.p_type.get(LE) == elf::PT_NOTE);
        notes.map(|it| (it.p_offset, it.p_filesz)).collect()
    };
    let mut parts = Parts::of(elf.span);
    let (mut documents, mut count) = (Vec::new(), 0);
    for (offset, size) in ranges {
        let mut rest = parts.take(offset.get(LE), size.get(LE), "a note section")?;
        while rest.len >= size_of::<NoteHeader32<LE>>() as u64 {
            count += 1;
            if count > MAX_NOTES {
                return Err(rest.damage(0, format!("there are over {MAX_NOTES} notes")));
            }
            let header: NoteHeader32<LE> = rest.read(0, "a note")?;
            let start = 12 + u64::from(header.n_namesz.get(LE)).next_multiple_of(4);
            let body = rest.part(start, header.n_descsz.get(LE).into(), "a note")?;
            if header.n_type.get(LE).0 == NOTE_METADATA {
                documents.push(body);
            }
            rest = rest.skip(start + body.len.next_multiple_of(4));
        }
    }
    Ok(documents)
}

/// Counts the kernels without parsing the metadata: LLVM sorts the keys, so the length of the kernel list is in
/// a note's first bytes. Returns `None` for code without such notes, which is version 2 or hand-written
/// assembly.
fn listed_kernels(metadata: &[Span]) -> Parsed<Option<u64>> {
    // The note starts with a small map's header, the key, and an array's header in one of its three sizes.
    let list_length = |head: &[u8]| {
        let [0x81..=0x8f, rest @ ..] = head else { return None };
        match *rest.strip_prefix(b"\xaeamdhsa.kernels")? {
            [length @ 0x90..=0x9f, ..] => Some(u64::from(length & 0xf)),
            [0xdc, a, b, ..] => Some(u16::from_be_bytes([a, b]).into()),
            [0xdd, a, b, c, d, ..] => Some(u32::from_be_bytes([a, b, c, d]).into()),
            _ => None,
        }
    };
    let mut total = 0;
    for note in metadata {
        match list_length(&note.head(32)?) {
            Some(length) if length > note.len => {
                return Err(note.damage(0, format!("the metadata claims {length} kernels")));
            }
            Some(length) => total += length,
            None => return Ok(None),
        }
    }
    Ok((!metadata.is_empty()).then_some(total))
}

/// Counts kernel descriptors, which are the symbols named `KERNEL.kd`.
fn kernel_symbols(elf: &Elf) -> Parsed<u64> {
    let Some((table, names)) = elf.symbols(&elf.sections()?)? else {
        return Ok(0);
    };
    let count = table.len / size_of::<Sym64<LE>>() as u64;
    let symbols: Vec<Sym64<LE>> = table.table(0, count, "the symbol table")?;
    let names = names.bytes(0, names.len, "the table of symbol names")?;
    // The ends of the names are found once, because any number of symbols may share one long name.
    let ends: Vec<u32> = memchr::memchr_iter(0, &names).map(|at| at as u32).collect();
    let is_kernel = |symbol: &&Sym64<LE>| {
        let start = symbol.st_name.get(LE);
        let end = ends.get(ends.partition_point(|&end| end < start));
        let is_descriptor = |&end| names[start as usize..end as usize].ends_with(b".kd");
        symbol.st_info.0 & 0xf == SYMBOL_HSA_KERNEL || end.is_some_and(is_descriptor)
    };
    Ok(symbols.iter().filter(is_kernel).count() as u64)
}
