//! Unpacks the compressed parts of a file, so that they can be searched for the paths of a root.

use std::{io::Read, iter};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use lzma_rust2::XzReader;
use memchr::memmem;

/// Only this much of each part is unpacked, as a limit against decompression bombs.
const MAX_BYTES: u64 = 1 << 30;

const GZIP: &[u8] = b"\x1f\x8b";
const XZ: &[u8] = b"\xfd7zXZ\0";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
const ZIP_MEMBER: &[u8] = b"PK\x03\x04";
/// The start of GPU code that was built with `--offload-compress`.
const GPU_BUNDLE: &[u8] = b"CCOB";

/// Returns the content of a gzip, xz or zstd file, each deflated member of a zip file such as a wheel, or each
/// compressed GPU bundle in any other file.
pub fn parts(file: &[u8]) -> Box<dyn Iterator<Item = Vec<u8>> + '_> {
    let whole = if file.starts_with(GZIP) {
        read(MultiGzDecoder::new(file))
    } else if file.starts_with(XZ) {
        read(XzReader::new_mem_limit(file, true, (MAX_BYTES >> 10) as u32))
    } else if file.starts_with(ZSTD) {
        zstd::Decoder::with_buffer(file).map(read).unwrap_or_default()
    } else if file.starts_with(ZIP_MEMBER) {
        return Box::new(each_after(ZIP_MEMBER, file, zip_member));
    } else {
        return Box::new(each_after(GPU_BUNDLE, file, gpu_bundle));
    };
    Box::new(iter::once(whole))
}

/// Calls `unpack` on what follows each occurrence of `magic`. The search goes on after the bytes that `unpack` has
/// consumed, so no byte is unpacked twice.
fn each_after<'a>(
    magic: &'static [u8],
    mut rest: &'a [u8],
    unpack: fn(&mut &[u8]) -> Option<Vec<u8>>,
) -> impl Iterator<Item = Vec<u8>> + 'a {
    let attempts = iter::from_fn(move || {
        rest = &rest[memmem::find(rest, magic)? + magic.len()..];
        Some(unpack(&mut rest))
    });
    attempts.flatten()
}

/// Unpacks a member from its local header. A member that is stored as it is gives `None`, since the search of the
/// whole file sees its bytes.
fn zip_member(rest: &mut &[u8]) -> Option<Vec<u8>> {
    const DEFLATE: usize = 8;
    let (header, after) = rest.split_first_chunk::<26>()?;
    let [method, name_length, extra_length] =
        [4, 22, 24].map(|at| usize::from(u16::from_le_bytes([header[at], header[at + 1]])));
    *rest = after.get(name_length + extra_length..).filter(|_| method == DEFLATE)?;
    Some(read(DeflateDecoder::new(rest)))
}

/// Unpacks a bundle. Its header starts with a version, which decides the header's size, and the method.
fn gpu_bundle(rest: &mut &[u8]) -> Option<Vec<u8>> {
    let &[version @ 1..=3, 0, method @ (0 | 1), 0] = rest.first_chunk()? else { return None };
    *rest = rest.get([16, 20, 28][usize::from(version - 1)]..)?;
    match method {
        0 => Some(read(ZlibDecoder::new(rest))),
        _ => Some(read(zstd::Decoder::with_buffer(rest).ok()?.single_frame())),
    }
}

/// Damaged data gives the bytes before the damage. It is no error, since a package may ship such files for its
/// tests.
fn read(decoder: impl Read) -> Vec<u8> {
    let mut content = Vec::new();
    _ = decoder.take(MAX_BYTES).read_to_end(&mut content);
    content
}
