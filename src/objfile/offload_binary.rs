//! The new offload driver's container: one device image and a table of strings that describe it.

use super::{
    bundle::{MAX_ENTRIES, MAX_LABEL_BYTES},
    compressed, image,
    span::{InMemory, Parsed, Parts, Span, printable, until_nul},
};
use crate::objfile::model::{Bundle, Code, Compression, Container};

pub const MAGIC: &[u8] = &[0x10, 0xff, 0x10, 0xad];

const HEADER: &str = "the offload binary's header";
const HEADER_BYTES: u64 = 32;
/// Version 3 adds the size that the binary unpacks to, header included, or 0 if it is not compressed.
const VERSION_3_HEADER_BYTES: u64 = 40;
/// A compressed binary is unpacked in memory, up to this limit. It holds one source file's bitcode for every
/// target.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const ENTRY_BYTES: u64 = 40;
const MAX_STRINGS: u64 = 256;
const OPENMP_KIND: u64 = 1;

struct Image {
    code: Code,
    is_openmp: bool,
}

/// Parses containers laid end to end. Those of one source file are reported as one bundle.
pub fn parse_all(span: Span) -> Parsed<Vec<Bundle>> {
    let mut bundles: Vec<Bundle> = Vec::new();
    let mut rest = span.skip_padding()?;
    while rest.len > 0 {
        if rest.head(4)? != MAGIC {
            return Err(rest.damage(0, "an offload binary should start here"));
        }
        let [size] = rest.words(8, HEADER)?;
        let (images, compression) = unpack_and_parse(rest.part(0, size, "the offload binary")?)?;
        for Image { code, is_openmp } in images {
            // Nothing marks where the next source file begins, so a repeated target is taken as the start of a
            // new bundle.
            let continues = |last: &&mut Bundle| {
                last.is_openmp == is_openmp
                    && !last.holds(&code.target)
                    && (last.code.len() as u64) < MAX_ENTRIES
            };
            match bundles.last_mut().filter(continues) {
                Some(last) => {
                    last.size = rest.start + size - last.offset;
                    last.code.push(code);
                }
                None => {
                    let bundle = Bundle::new(Container::OffloadBinary, rest.start, size, vec![code]);
                    bundles.push(Bundle { is_openmp, compression, ..bundle });
                }
            }
        }
        rest = rest.skip(size).skip_padding()?;
    }
    Ok(bundles)
}

fn unpack_and_parse(binary: Span) -> Parsed<(Vec<Image>, Option<Compression>)> {
    let version = binary.uint(4, 4, HEADER)?;
    let unpacked_size = if version == 3 { binary.uint(HEADER_BYTES, 8, HEADER)? } else { 0 };
    if unpacked_size == 0 {
        return Ok((parse(binary, version)?, None));
    }
    if unpacked_size > MAX_UNPACKED_BYTES {
        let limit = MAX_UNPACKED_BYTES >> 30;
        return Err(binary
            .damage(HEADER_BYTES, format!("it unpacks to {unpacked_size} bytes; the limit is {limit} GiB")));
    }
    let mut bytes = binary.bytes(0, VERSION_3_HEADER_BYTES, HEADER)?;
    let size = unpacked_size.saturating_sub(VERSION_3_HEADER_BYTES);
    let method = compressed::unpack_into(&mut bytes, binary.skip(VERSION_3_HEADER_BYTES), size)?;
    let images = parse(InMemory(bytes).span(), version);
    let images = images.map_err(|damage| binary.damage(0, format!("in the unpacked binary, {damage}")))?;
    Ok((images, Some(Compression { method, version: 3 })))
}

fn parse(binary: Span, version: u64) -> Parsed<Vec<Image>> {
    let [entries_at, count] = binary.words(16, HEADER)?;
    let (count, string_bytes) = match version {
        1 => (1, 16),
        2 | 3 => (count, 24),
        other => return Err(binary.damage(4, format!("unknown offload binary version {other}"))),
    };
    let mut parts = Parts::of(binary);
    parts.take(0, HEADER_BYTES, HEADER)?;
    let entries = parts.take(entries_at, count.saturating_mul(ENTRY_BYTES), "the entry table")?;

    let mut images = Vec::new();
    for index in 0..count {
        let [kinds, strings_at, string_count, image_at, image_size] =
            entries.words(index * ENTRY_BYTES, "an entry")?;
        if string_count > MAX_STRINGS {
            let problem = format!("an entry claims {string_count} strings");
            return Err(entries.damage(index * ENTRY_BYTES, problem));
        }
        let strings = parts.take(strings_at, string_count * string_bytes, "the string table")?;
        let (mut triple, mut arch) = (String::new(), String::new());
        for row in 0..string_count {
            let [key, value] = strings.words(row * string_bytes, "the string table")?;
            match string_at(binary, key)?.as_str() {
                "triple" => triple = string_at(binary, value)?,
                "arch" => arch = string_at(binary, value)?,
                _ => {}
            }
        }
        if triple.contains("-amd-amdhsa") && image_size > 0 {
            let data = parts.take(image_at, image_size, "the image")?;
            // "generic" marks a device library that suits every target.
            let label = if arch == "generic" { "" } else { &arch };
            let code = image::read_labelled(label, data);
            let code = code.map_err(|damage| damage.inside(format!("image {arch}")))?;
            images.extend(code.map(|code| Image { code, is_openmp: kinds >> 16 & 0xffff == OPENMP_KIND }));
        }
    }
    Ok(images)
}

fn string_at(binary: Span, offset: u64) -> Parsed<String> {
    binary.part(offset, 1, "a string")?;
    let bytes = binary.skip(offset).head(MAX_LABEL_BYTES)?;
    Ok(printable(until_nul(&bytes)))
}
