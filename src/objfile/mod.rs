//! The file formats that hold GPU code. Nothing here opens a file.

mod aks2;
pub(crate) mod archive;
pub(crate) mod bitcode;
mod bitstream;
mod bundle;
mod code_object;
mod compressed;
mod debug_files;
mod dynamic_symbols;
pub(crate) mod elf;
mod host_file;
mod image;
pub(crate) mod kpack;
mod label;
pub mod model;
mod module_content;
mod module_flags;
pub(crate) mod numbering;
mod offload_binary;
pub(crate) mod outline;
pub(crate) mod restamp;
pub(crate) mod retarget;
mod scanned;
pub(crate) mod sections;
pub(crate) mod span;
pub(crate) mod splice;
pub(crate) mod stamps;
mod string_table;
pub(crate) mod use_lists;

pub(crate) use bundle::Scope;
use model::{Bundle, Code, Container, Contents, FileType};
pub(crate) use scanned::Scanned;
use span::{Parsed, Span};

/// Reads a file in any known format except an archive. Returns `None` if the format is not known.
pub(crate) fn scan(span: Span, scope: Scope) -> Parsed<Option<Scanned>> {
    let head = span.head(bundle::MAGIC.len() as u64)?;
    let contents = match &head[..head.len().min(4)] {
        elf::MAGIC => match elf::Elf::parse(span)? {
            Some(elf) if elf.is_gpu_code() => {
                bare(FileType::CodeObject, span, code_object::read(span, None)?)
            }
            Some(elf) => return host_file::scan_elf(&elf, scope).map(Some),
            None => return Ok(None),
        },
        bitcode::MAGIC => {
            let module = bitcode::read(span, sections::WITH_BUNDLES)?;
            match module.code(None, span) {
                Some(code) => bare(FileType::Bitcode, span, code),
                None => host_file::scan_bitcode(module, scope)?,
            }
        }
        offload_binary::MAGIC => Contents::new(FileType::OffloadBinary, offload_binary::parse_all(span)?),
        kpack::MAGIC => Contents::new(FileType::Kpack, kpack::parse(span)?),
        aks2::MAGIC => Contents::new(FileType::Aks2, aks2::parse(span)?),
        aks2::ZIP_MAGIC => match aks2::parse_zip(span)? {
            Some(bundles) => Contents::new(FileType::Aks2, bundles),
            None => return Ok(None),
        },
        magic if magic == compressed::MAGIC || head == bundle::MAGIC => {
            Contents::new(FileType::Bundle, bundle::parse_all(span, Scope::All)?)
        }
        _ => return Ok(None),
    };
    Ok(Some(contents.into()))
}

/// The number of kernels in one target's object or bitcode.
pub(crate) fn count_kernels(code: &[u8]) -> Option<u64> {
    let source = span::InMemory(code);
    if code.starts_with(bitcode::MAGIC) {
        return Some(bitcode::read(source.span(), &[]).ok()?.kernels);
    }
    code_object::read(source.span(), None).ok()?.kernels
}

fn bare(kind: FileType, span: Span, code: Code) -> Contents {
    Contents::new(kind, vec![Bundle::new(Container::Bare, span.start, span.len, vec![code])])
}
