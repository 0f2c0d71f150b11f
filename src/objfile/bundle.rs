//! clang's offload bundle: a table of labelled entries, one for the host and one for each target.

use super::{
    compressed::{self, Unpack},
    image, label, sections,
    span::{Parsed, Span, printable},
};
use crate::objfile::model::{Bundle, Code, Container, Form};

/// clang uses the same string as a bundle's magic number and as the prefix of its sections' names.
pub const MAGIC: &[u8] = sections::PER_TARGET_PREFIX;

pub const MAX_ENTRIES: u64 = 4096;
pub const MAX_LABEL_BYTES: u64 = 1024;

/// How much of a compressed bundle of linked code to unpack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    All,
    /// Only the table of entries is unpacked. A link would otherwise unpack gigabytes.
    Targets,
}

/// Parses bundles laid end to end, plain or compressed, as a linker leaves them in `.hip_fatbin`.
pub fn parse_all(span: Span, scope: Scope) -> Parsed<Vec<Bundle>> {
    let mut bundles = Vec::new();
    let mut rest = span.skip_padding()?;
    while rest.len > 0 {
        let bundle =
            if rest.head(4)? == compressed::MAGIC { parse_compressed(rest, scope)? } else { parse(rest)? };
        rest = rest.skip(bundle.size).skip_padding()?;
        bundles.push(bundle);
    }
    Ok(bundles)
}

fn parse_compressed(span: Span, scope: Scope) -> Parsed<Bundle> {
    match scope {
        Scope::All => compressed::parse(span, parse, Unpack::Whole),
        Scope::Targets => compressed::parse(span, parse_linked_labels, Unpack::AsNeeded),
    }
}

/// Reads a bundle of linked code from its table alone. It trusts the labels and reads no entry's data.
fn parse_linked_labels(span: Span) -> Parsed<Bundle> {
    let (entries, _) = read_table(span)?;
    let mut code = Vec::new();
    for Entry { label, data } in entries.iter().filter(|entry| entry.data.len > 0) {
        if let Some(target) = label::target_in(label) {
            let target = label::parse_target(target, *data)?;
            code.push(Code { target, form: Form::CodeObject, version: None, kernels: None, size: data.len });
        }
    }
    Ok(Bundle::new(Container::Bundle, span.start, span.len, code))
}

struct Entry<'a> {
    label: String,
    data: Span<'a>,
}

/// Parses the plain bundle at the start of `span`.
fn parse(span: Span) -> Parsed<Bundle> {
    let (mut entries, mut end) = read_table(span)?;
    entries.retain(|entry| entry.data.len > 0);
    entries.sort_by_key(|entry| entry.data.start);
    let mut code = Vec::new();
    for Entry { label, data } in entries {
        if data.start < span.start + end {
            return Err(data.damage(0, format!("entry {label} overlaps what comes before it")));
        }
        end = data.start - span.start + data.len;
        data.release()?;
        code.extend(read_entry(&label, data)?);
    }
    Ok(Bundle::new(Container::Bundle, span.start, end, code))
}

/// Returns the entries, and the offset at which their table ends.
fn read_table(span: Span) -> Parsed<(Vec<Entry>, u64)> {
    const TABLE: &str = "the bundle's table";
    let mut at = MAGIC.len() as u64;
    if span.head(at)? != MAGIC {
        return Err(span.damage(0, "an offload bundle should start here"));
    }
    let [count] = span.words(at, TABLE)?;
    if count > MAX_ENTRIES {
        let problem = format!("the bundle claims {count} entries; the limit is {MAX_ENTRIES}");
        return Err(span.damage(at, problem));
    }
    at += 8;
    let mut entries = Vec::new();
    for _ in 0..count {
        let [offset, size, label_len] = span.words(at, TABLE)?;
        if label_len > MAX_LABEL_BYTES {
            return Err(span.damage(at, format!("an entry's label claims {label_len} bytes")));
        }
        let label = printable(&span.bytes(at + 24, label_len, TABLE)?);
        let data = span.part(offset, size, &format!("entry {label}"))?;
        entries.push(Entry { label, data });
        at += 24 + label_len;
    }
    Ok((entries, at))
}

/// Reads the code in an entry. Returns `None` for the host's entry or another vendor's.
pub fn read_entry(label: &str, data: Span) -> Parsed<Option<Code>> {
    let Some(target) = label::target_in(label) else { return Ok(None) };
    image::read_labelled(target, data).map_err(|damage| damage.inside(format!("entry {label}")))
}
