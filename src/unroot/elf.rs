//! Replaces a root's paths in the run path and the debug information of an ELF file, or of an archive's
//! members. No offset in the file changes, so each new path has to fit into the space of the old one.

use std::{
    io::{Read, Write},
    mem::offset_of,
    ops::Range,
};

use flate2::{Compression, read::ZlibDecoder, write::ZlibEncoder};
use object::{
    LittleEndian as LE, Object, ObjectSection,
    elf::{self, CompressionHeader64, Dyn64, FileHeader64, SectionHeader64, Sym64},
    pod,
    read::{archive::ArchiveFile, elf::ElfFile64},
};

use super::{
    leak::{Mended, Stuck, with_real_paths},
    roots::Roots,
};
use crate::sys::{host::Host, library_dirs::loader_finds};

const TOO_LONG: &str = "the real path is longer, and does not fit in its place";
/// The sections of debug information that can hold paths.
const DEBUG_SECTIONS: &[&str] =
    &[".debug_str", ".debug_line_str", ".debug_line", ".debug_info", ".debug_macro"];
/// A limit against decompression bombs, larger than any real section of debug information.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

struct Section {
    name: String,
    bytes: Range<usize>,
    is_compressed: bool,
    /// The file offset of this section's `sh_size` field.
    size_at: usize,
}

/// Mends a 64-bit little-endian ELF file, or an archive of them, in place. Any other file is left as it is.
pub fn mend(bytes: &mut [u8], roots: &mut Roots) -> Result<Mended, Stuck> {
    let members = ArchiveFile::parse(&*bytes).ok().filter(|archive| !archive.is_thin()).map(|archive| {
        archive.members().map_while(Result::ok).map(|member| as_range(member.file_range())).collect()
    });
    let mut mended = None;
    let whole_file = 0..bytes.len();
    for member in members.unwrap_or_else(|| vec![whole_file]) {
        let Some(bytes) = bytes.get_mut(member) else { continue };
        let sections = sections(bytes).unwrap_or_default();
        mended = mended.or(mend_dynamic_strings(bytes, &sections, roots)?);
        for section in sections.iter().filter(|section| DEBUG_SECTIONS.contains(&section.name.as_str())) {
            mended = mended.or(match section.is_compressed {
                true => mend_compressed(bytes, section, roots)?,
                false => pad_with_slashes(&mut bytes[section.bytes.clone()], roots)?,
            });
        }
    }
    Ok(mended)
}

fn as_range((offset, size): (u64, u64)) -> Range<usize> {
    offset as usize..offset.saturating_add(size) as usize
}

fn sections(bytes: &[u8]) -> Option<Vec<Section>> {
    let file = ElfFile64::<LE>::parse(bytes).ok()?;
    let (header, _) = pod::from_bytes::<FileHeader64<LE>>(bytes).ok()?;
    let sections = file.sections().filter_map(|section| {
        let entry_at = header.e_shoff.get(LE) as usize + section.index().0 * size_of::<SectionHeader64<LE>>();
        Some(Section {
            name: section.name().ok()?.into(),
            bytes: Some(as_range(section.file_range()?)).filter(|range| range.end <= bytes.len())?,
            is_compressed: section.elf_section_header().sh_flags.get(LE).contains(elf::SHF_COMPRESSED),
            size_at: entry_at + offset_of!(SectionHeader64<LE>, sh_size),
        })
    });
    Some(sections.collect())
}

/// Mends RUNPATH, RPATH, the soname and the paths of needed libraries.
fn mend_dynamic_strings(bytes: &mut [u8], sections: &[Section], roots: &mut Roots) -> Result<Mended, Stuck> {
    let range =
        |name| sections.iter().find(|it| it.name == name).map(|it| it.bytes.clone()).unwrap_or_default();
    let entries = pod::slice_from_all_bytes::<Dyn64<LE>>(&bytes[range(".dynamic")]).unwrap_or_default();
    let with_text = [elf::DT_RUNPATH, elf::DT_RPATH, elf::DT_NEEDED, elf::DT_SONAME];
    let entries = entries.iter().filter(|entry| with_text.contains(&entry.d_tag.get(LE)));
    let starts: Vec<_> = entries.map(|entry| entry.d_val.get(LE) as usize).collect();
    let symbols = pod::slice_from_all_bytes::<Sym64<LE>>(&bytes[range(".dynsym")]).unwrap_or_default();
    let in_use: Vec<_> =
        symbols.iter().map(|it| it.st_name.get(LE) as usize).chain(starts.iter().copied()).collect();
    let (table, mut mended) = (&mut bytes[range(".dynstr")], None);
    for start in starts {
        let old = table.get(start..).unwrap_or_default().split(|&byte| byte == 0).next().unwrap_or_default();
        let leaks = roots.leaks(old);
        let Some(first) = leaks.first() else { continue };
        let mut new = with_real_paths(old, &leaks)?;
        // The linker may store another name as the tail of this string, and those bytes must not change.
        let shared = in_use.iter().filter(|&&at| at > start && at < start + old.len()).min();
        let room = shared.map_or(old.len(), |at| at - start - 1);
        if new.len() > room {
            new = without_loader_dirs(&new);
        }
        if new.len() > room {
            return Err(first.stuck(TOO_LONG));
        }
        new.resize(room + usize::from(shared.is_some()), 0);
        table[start..][..new.len()].copy_from_slice(&new);
        mended.get_or_insert_with(|| first.named.clone());
    }
    Ok(mended)
}

/// Shortens a run path by dropping the directories that the dynamic loader searches anyway.
fn without_loader_dirs(run_path: &[u8]) -> Vec<u8> {
    let is_needed =
        |dir: &&[u8]| !str::from_utf8(dir).is_ok_and(|dir| loader_finds(dir.as_ref(), &Host::default()));
    run_path.split(|&byte| byte == b':').filter(is_needed).collect::<Vec<_>>().join(&b':')
}

/// Replaces each path by a real one of the same length, since other sections hold offsets into these bytes.
/// The padding is leading slashes: `////usr/include` means `/usr/include`.
fn pad_with_slashes(bytes: &mut [u8], roots: &mut Roots) -> Result<Mended, Stuck> {
    let leaks = roots.leaks(bytes);
    for leak in &leaks {
        let real = leak.real()?.as_str().as_bytes();
        let padding = leak.bytes.len().checked_sub(real.len()).ok_or_else(|| leak.stuck(TOO_LONG))?;
        bytes[leak.bytes.clone()].copy_from_slice(&[&vec![b'/'; padding], real].concat());
    }
    Ok(leaks.into_iter().next().map(|leak| leak.named))
}

fn mend_compressed(bytes: &mut [u8], section: &Section, roots: &mut Roots) -> Result<Mended, Stuck> {
    let Ok((header, packed)) = pod::from_bytes::<CompressionHeader64<LE>>(&bytes[section.bytes.clone()])
    else {
        return Ok(None);
    };
    let is_zstd = header.ch_type.get(LE) == elf::ELFCOMPRESS_ZSTD;
    let mut plain = Vec::new();
    let unpacked = match is_zstd {
        true => zstd::Decoder::new(packed).and_then(|it| it.take(MAX_UNPACKED_BYTES).read_to_end(&mut plain)),
        false => ZlibDecoder::new(packed).take(MAX_UNPACKED_BYTES).read_to_end(&mut plain),
    };
    let Some(named) = pad_with_slashes(&mut plain, roots)? else { return Ok(None) };
    let repacked = unpacked.and_then(|_| match is_zstd {
        true => zstd::encode_all(&plain[..], 19),
        false => {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
            encoder.write_all(&plain).and_then(|()| encoder.finish())
        }
    });
    let room = packed.len();
    let Some(mut repacked) = repacked.ok().filter(|it| it.len() <= room) else {
        return Err(Stuck { named, obstacle: "the compressed debug information would grow" });
    };
    let size = (size_of::<CompressionHeader64<LE>>() + repacked.len()) as u64;
    bytes[section.size_at..][..size_of::<u64>()].copy_from_slice(&size.to_le_bytes());
    repacked.resize(room, 0);
    bytes[section.bytes.end - room..section.bytes.end].copy_from_slice(&repacked);
    Ok(Some(named))
}
