//! The new offload driver's container: one device image and a table of strings that describe it.

use super::{
    bundle::{MAX_ENTRIES, MAX_LABEL_BYTES},
    image,
    span::{Parsed, Parts, Span, printable, until_nul},
};
use crate::inspect::model::{Bundle, Code, Container};

pub const MAGIC: &[u8] = &[0x10, 0xff, 0x10, 0xad];

const HEADER_BYTES: u64 = 32;
const ENTRY_BYTES: u64 = 40;
const MAX_STRINGS: u64 = 256;

/// Parses containers laid end to end. Those of one source file are reported as one bundle.
pub fn parse_all(span: Span) -> Parsed<Vec<Bundle>> {
    let mut bundles: Vec<Bundle> = Vec::new();
    let mut rest = span.skip_padding()?;
    while rest.len > 0 {
        let (size, images) = parse(rest)?;
        for code in images {
            // Nothing marks where the next source file begins, except that a target comes again.
            let continues =
                |last: &&mut Bundle| !last.holds(&code.target) && (last.code.len() as u64) < MAX_ENTRIES;
            match bundles.last_mut().filter(continues) {
                Some(last) => {
                    last.size = rest.start + size - last.offset;
                    last.code.push(code);
                }
                None => {
                    let container = Container::OffloadBinary;
                    bundles.push(Bundle::new(container, rest.start, size, vec![code]));
                }
            }
        }
        rest = rest.skip(size).skip_padding()?;
    }
    Ok(bundles)
}

/// The size and the images of the container at the start of `span`.
fn parse(span: Span) -> Parsed<(u64, Vec<Code>)> {
    const HEADER: &str = "the offload binary's header";
    if span.head(4)? != MAGIC {
        return Err(span.damage(0, "an offload binary should start here"));
    }
    let [size, entries_at, count] = span.words(8, HEADER)?;
    let (count, string_bytes) = match span.uint(4, 4, HEADER)? {
        1 => (1, 16),
        2 => (count, 24),
        other => return Err(span.damage(4, format!("unknown offload binary version {other}"))),
    };
    let binary = span.part(0, size, "the offload binary")?;
    let mut parts = Parts::of(binary);
    parts.take(0, HEADER_BYTES, HEADER)?;
    let entries = parts.take(entries_at, count.saturating_mul(ENTRY_BYTES), "the entry table")?;

    let mut images = Vec::new();
    for index in 0..count {
        let [_kinds, strings_at, string_count, image_at, image_size] =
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
            images.extend(code.map_err(|damage| damage.inside(format!("image {arch}")))?);
        }
    }
    Ok((size, images))
}

fn string_at(binary: Span, offset: u64) -> Parsed<String> {
    binary.part(offset, 1, "a string")?;
    let bytes = binary.skip(offset).head(MAX_LABEL_BYTES)?;
    Ok(printable(until_nul(&bytes)))
}
