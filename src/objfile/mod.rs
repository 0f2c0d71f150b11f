//! The file formats that hold GPU code. Nothing here opens a file.

mod aks2;
pub mod archive;
pub mod bitcode;
mod bitstream;
mod bundle;
mod code_object;
mod compressed;
mod elf;
mod host;
mod image;
pub mod kpack;
mod label;
pub mod model;
mod module_flags;
mod offload_binary;
pub mod span;
pub mod splice;
pub mod use_lists;

pub use bundle::Scope;
pub use host::is_gpu_section;
use span::{Parsed, Span};

use model::{Bundle, Code, Container, Contents, Kind};

pub struct Scanned {
    pub contents: Contents,
    pub reference: Option<kpack::Reference>,
}

impl From<Contents> for Scanned {
    fn from(contents: Contents) -> Self {
        Self { contents, reference: None }
    }
}

/// Reads anything but an archive. `None` for a format that is not known.
pub fn scan(span: Span, scope: Scope) -> Parsed<Option<Scanned>> {
    let head = span.head(bundle::MAGIC.len() as u64)?;
    let contents = match &head[..head.len().min(4)] {
        elf::MAGIC => match elf::Elf::parse(span)? {
            Some(elf) if elf.is_gpu_code() => bare(Kind::CodeObject, span, code_object::read(span, None)?),
            Some(elf) => return host::scan_elf(&elf, scope).map(Some),
            None => return Ok(None),
        },
        bitcode::MAGIC => {
            let module = bitcode::read(span, host::SECTIONS)?;
            match module.code(None, span) {
                Some(code) => bare(Kind::Bitcode, span, code),
                None => host::scan_bitcode(module, scope)?,
            }
        }
        offload_binary::MAGIC => Contents::new(Kind::OffloadBinary, offload_binary::parse_all(span)?),
        kpack::MAGIC => Contents::new(Kind::Kpack, kpack::parse(span)?),
        aks2::MAGIC => Contents::new(Kind::Aks2, aks2::parse(span)?),
        aks2::ZIP_MAGIC => match aks2::parse_zip(span)? {
            Some(bundles) => Contents::new(Kind::Aks2, bundles),
            None => return Ok(None),
        },
        magic if magic == compressed::MAGIC || head == bundle::MAGIC => {
            Contents::new(Kind::Bundle, bundle::parse_all(span, Scope::All)?)
        }
        _ => return Ok(None),
    };
    Ok(Some(contents.into()))
}

fn bare(kind: Kind, span: Span, code: Code) -> Contents {
    Contents::new(kind, vec![Bundle::new(Container::Bare, span.start, span.len, vec![code])])
}
