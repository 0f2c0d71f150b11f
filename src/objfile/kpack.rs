//! TheRock's kernel packs. A library whose GPU code was moved out keeps only a reference to the packs. Each pack
//! holds the code of several libraries for one target or family, listed in a MessagePack table at its end.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    label::parse_target,
    span::{Parsed, Span, printable},
};
use crate::objfile::model::{Bundle, Code, Compression, Container, Form, Method};

pub const MAGIC: &[u8] = b"KPAK";

#[derive(Deserialize)]
pub struct Reference {
    /// The library's name in the packs.
    pub kernel_name: String,
    /// These paths are relative to the library, and `@GFXARCH@` in them stands for the processor.
    pub kpack_search_paths: Vec<String>,
}

#[derive(Deserialize)]
struct Table {
    #[serde(default)]
    compression_scheme: String,
    /// The entries are keyed by `LIBRARY#INDEX`, and then by target.
    toc: BTreeMap<String, BTreeMap<String, Entry>>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    original_size: u64,
}

pub fn parse_reference(span: Span) -> Parsed<Reference> {
    span.message_pack("the kpack reference")
}

/// Returns one bundle for each name in the table, with that name as its `member`.
pub fn parse(span: Span) -> Parsed<Vec<Bundle>> {
    const HEADER: &str = "the kpack header";
    let version = span.uint(4, 4, HEADER)?;
    if version != 1 {
        return Err(span.damage(4, format!("unknown kpack version {version}")));
    }
    let [table_at] = span.words(8, HEADER)?;
    let place = span.skip(table_at);
    let table: Table = place.message_pack("the kpack table")?;
    let zstd = Compression { method: Method::Zstd, version: 1 };
    let compression = table.compression_scheme.starts_with("zstd").then_some(zstd);

    let mut bundles = Vec::new();
    for (name, entries) in table.toc {
        let mut code = Vec::new();
        for (target, entry) in entries {
            let target = parse_target(&target, place)?;
            code.push(Code {
                target,
                form: Form::CodeObject,
                version: None,
                kernels: None,
                size: entry.original_size,
            });
        }
        let member = Some(printable(name.as_bytes()));
        bundles.push(Bundle { member, compression, ..Bundle::new(Container::Kpack, 0, 0, code) });
    }
    Ok(bundles)
}
