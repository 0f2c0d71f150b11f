//! Host files: the sections in which an executable, library or object carries GPU code.

use object::{LittleEndian as LE, elf};

use super::{
    bitcode,
    bundle::{self, Scope},
    elf::{Elf, Section},
    kpack, offload_binary,
    scanned::Scanned,
    sections,
    span::{InMemory, Parsed, Parts, Span, printable, until_nul},
};
use crate::objfile::model::{Bundle, Container, Contents, FileType, totals};

pub fn scan_elf(elf: &Elf, scope: Scope) -> Parsed<Scanned> {
    let table = elf.sections()?;
    let names = elf.section_names(&table)?;
    let mut parts = Parts::of(elf.span);
    let (mut whole, mut per_target, mut reference) = (Vec::new(), Vec::new(), None);
    let mut has_interpreter = false;
    for section in table.iter().filter(|section| section.sh_type.get(LE) != elf::SHT_NOBITS) {
        let name = names.get(section.sh_name.get(LE) as usize..).unwrap_or_default();
        let name = until_nul(&name[..name.len().min(bundle::MAX_LABEL_BYTES as usize)]);
        let mut data = || {
            let what = format!("section {}", printable(name));
            parts.take(section.sh_offset.get(LE), section.sh_size.get(LE), &what)
        };
        if let Some(name) = sections::WITH_BUNDLES.iter().find(|known| known.as_bytes() == name) {
            whole.push((*name, data()?));
        } else if let Some(label) = name.strip_prefix(sections::PER_TARGET_PREFIX) {
            per_target.push((printable(label), data()?));
        } else if name == sections::KPACK_REFERENCE.as_bytes() {
            reference = Some(kpack::parse_reference(data()?)?);
        }
        has_interpreter |= name == b".interp";
    }
    let mut bundles = Vec::new();
    // Once a library refers to kernel packs, the runtime ignores any GPU code that is left in the library
    // itself.
    for (name, data) in whole.into_iter().filter(|_| reference.is_none()) {
        bundles.extend(read_section(name, data, scope)?);
    }
    let (openmp, hip): (Vec<_>, Vec<_>) =
        per_target.into_iter().partition(|(label, _)| label.starts_with("openmp-"));
    bundles.extend(read_per_target(&hip)?);
    bundles.extend(read_per_target(&openmp)?.map(|bundle| Bundle { is_openmp: true, ..bundle }));

    let kind = match elf.header.e_type.get(LE) {
        elf::ET_REL => FileType::Object,
        elf::ET_DYN if !has_interpreter => FileType::SharedLibrary,
        _ => FileType::Executable,
    };
    let mut contents = Contents::new(kind, bundles);
    if kind != FileType::Object {
        note_lost_kernels(&mut contents, elf, &table)?;
    }
    Ok(Scanned { contents, reference })
}

/// Reads host code that `-flto` left as bitcode. Offsets count from the start of the section.
pub fn scan_bitcode(module: bitcode::Module, scope: Scope) -> Parsed<Contents> {
    let mut bundles = Vec::new();
    for (name, bytes) in module.embedded {
        bundles.extend(read_section(name, InMemory(bytes).span(), scope)?);
    }
    Ok(Contents::new(FileType::Bitcode, bundles))
}

fn read_section(name: &str, data: Span, scope: Scope) -> Parsed<Vec<Bundle>> {
    let bundles = if name == sections::FATBIN {
        bundle::parse_all(data, scope)
    } else {
        offload_binary::parse_all(data)
    };
    let bundles = bundles.map_err(|damage| damage.inside(format!("section {name}")))?;
    Ok(bundles.into_iter().map(|bundle| Bundle { section: Some(name.to_owned()), ..bundle }).collect())
}

/// Reads the sections that `-fgpu-rdc` writes, one for each target, as one bundle. Each is named by the label
/// that it would have in a bundle.
fn read_per_target(sections: &[(String, Span)]) -> Parsed<Option<Bundle>> {
    let mut code = Vec::new();
    for (label, data) in sections.iter().filter(|(_, data)| data.len > 0) {
        code.extend(bundle::read_entry(label, *data)?);
    }
    let size = code.iter().map(|code| code.size).sum();
    Ok(sections.first().map(|(_, first)| Bundle::new(Container::Sections, first.start, size, code)))
}

/// Records the targets whose kernels a link has lost. Linking `-fgpu-rdc` objects for a target that they were
/// not compiled for succeeds, and gives that target an empty code object. The sign of this is host code that
/// still registers kernels.
fn note_lost_kernels(contents: &mut Contents, elf: &Elf, table: &[Section]) -> Parsed<()> {
    let empty = totals(&contents.bundles).into_iter().filter(|(_, total)| total.kernels == Some(0));
    let empty: Vec<_> = empty.map(|(target, _)| target.clone()).collect();
    if !empty.is_empty()
        && let Some((_, names)) = elf.symbols(table)?
        && names.contains(sections::REGISTER_KERNEL_SYMBOL.as_bytes())?
    {
        contents.without_kernels = empty;
    }
    Ok(())
}
