//! Feeds any bytes to the cache's readers, for the targets in `fuzz/`.

use std::{io::sink, path::Path};

use super::{
    command_entry::{self, CommandEntry},
    context::CachedResult,
    key::{Digest, VERSION},
    last_command::LastCommand,
    location::{Location, Provenance, RecentKeys},
    pass::{IrEntry, ResultEntry, TextEntry},
    scan::{Source, assembly, computed_assembly, file_macros::FileMacros, has_include},
    storage::{self, Stored, output},
    stored_depfile::StoredDepfile,
    tools::Tools,
};
use crate::source_text::lines;

const KEY: Digest = [0; 32];

/// The first byte chooses a reader, and the rest is its input.
pub fn cache_entry(input: &[u8]) {
    let Some((reader, bytes)) = input.split_first() else { return };
    match reader % 12 {
        0 => _ = storage::decode::<CommandEntry>(&KEY, with_checksum(bytes)),
        1 => _ = command_entry::unpack(bytes, 1 << 20, &mut sink()),
        2 => _ = output::unpack(bytes),
        3 => _ = value::<CommandEntry>(bytes),
        4 => _ = value::<CachedResult>(bytes),
        5 => _ = value::<TextEntry>(bytes),
        6 => _ = value::<IrEntry>(bytes),
        7 => _ = value::<Tools>(bytes),
        8 => _ = value::<LastCommand>(bytes),
        9 => _ = value::<RecentKeys>(bytes),
        10 => {
            for entry in value::<Vec<ResultEntry>>(bytes).into_iter().flatten() {
                let location = moved(&entry.provenance.location);
                _ = entry.relocated(&location);
            }
        }
        _ => _ = relocate_depfile(bytes),
    }
}

/// Anyone who can write to a cache can give an entry its right checksum, so the fuzzer may too.
fn with_checksum(content: &[u8]) -> Vec<u8> {
    [VERSION.as_bytes(), blake3::keyed_hash(&KEY, content).as_bytes(), content].concat()
}

/// Reads a value that is not compressed, and checks that it comes back from its stored form.
fn value<T: Stored>(bytes: &[u8]) -> Option<T> {
    let (value, rest): (T, _) = postcard::take_from_bytes(bytes).ok()?;
    let entry = storage::encode(&KEY, &value, rest)?;
    let (read_back, rest_back) = storage::decode::<T>(&KEY, entry).expect("an entry reads back");
    assert_eq!((postcard::to_stdvec(&read_back), &rest_back[..]), (postcard::to_stdvec(&value), rest));
    Some(value)
}

fn relocate_depfile(bytes: &[u8]) -> Option<StoredDepfile> {
    let (mut provenance, depfile): (Provenance, StoredDepfile) = postcard::from_bytes(bytes).ok()?;
    let relocation = provenance.move_to(&moved(&provenance.location)).ok()?;
    depfile.relocated(&relocation, "k.d".as_ref(), ["old.o", "new.o"].map(Path::new))
}

/// The same directories below another one.
fn moved(location: &Location) -> Location {
    let mut moved = Location::new("/moved".as_ref());
    for anchor in &location.anchors {
        moved.take_dir(Path::new("/moved").join(anchor.strip_prefix("/").unwrap_or(anchor)).as_os_str());
    }
    moved
}

/// Runs each scan that the cache makes of a source or a header.
pub fn source_text(text: &[u8]) {
    let source = Source::new(text.to_vec());
    let code = &source.code.text[..];
    _ = (has_include::headers(&[&source]), computed_assembly::may_have_directive(&[code]));
    _ = (FileMacros::new(&[code], true).use_in(code), assembly::in_preprocessed(text), lines::read(code));
}
