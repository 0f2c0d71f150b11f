//! Compressed bundles (`--offload-compress`): a `CCOB` header, then a plain bundle packed with
//! zlib or zstd. The bundle is parsed as it is unpacked.

use std::{
    cell::RefCell,
    io::{self, BufReader, Read},
};

use flate2::bufread::ZlibDecoder;
use lzma_rust2::XzReader;
use zstd::zstd_safe::{DCtx, ResetDirective};

use super::span::{Parsed, Source, Span};
use crate::objfile::model::{Bundle, Compression, Method};

pub const MAGIC: &[u8] = b"CCOB";
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

const MAX_UNPACKED_BYTES: u64 = 16 << 30;
/// At most this much of one entry is held in memory. A linked code object needs only its first pages.
const MAX_HELD_BYTES: u64 = 256 << 20;
/// No real data unpacks by more than this factor. zstd's best case is 4 bytes for a block of 128 KiB, and zlib's
/// ratio is far lower.
const MAX_RATIO: u64 = 32 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unpack {
    /// The data is unpacked to its end, which shows that it is sound and has the size that it claims.
    Whole,
    AsNeeded,
}

/// Parses the compressed bundle at the start of `span`, with `parse_plain` for what it unpacks to.
pub fn parse(span: Span, parse_plain: fn(Span) -> Parsed<Bundle>, extent: Unpack) -> Parsed<Bundle> {
    const HEADER: &str = "the compression header";
    let version = span.uint(4, 2, HEADER)?;
    let method = match span.uint(6, 2, HEADER)? {
        0 => Method::Zlib,
        1 => Method::Zstd,
        other => return Err(span.damage(6, format!("unknown compression method {other}"))),
    };
    let (header_size, total_size, unpacked_size) = match version {
        1 => (20, None, span.uint(8, 4, HEADER)?),
        2 => (24, Some(span.uint(8, 4, HEADER)?), span.uint(12, 4, HEADER)?),
        3 => (32, Some(span.uint(8, 8, HEADER)?), span.uint(16, 8, HEADER)?),
        _ => return Err(span.damage(4, format!("unknown compressed bundle version {version}"))),
    };
    let whole = span.part(0, total_size.unwrap_or(span.len), "the compressed bundle")?;
    whole.part(0, header_size, HEADER)?;
    let packed = whole.skip(header_size);
    check_size(packed, unpacked_size).map_err(|problem| span.damage(0, problem))?;

    let mut input = BufReader::with_capacity(32 << 10, packed);
    let extent = if total_size.is_some() { extent } else { Unpack::Whole };
    let unpacked =
        decode(&mut input, method, |decoder| parse_stream(decoder, unpacked_size, parse_plain, extent));
    let plain = unpacked.map_err(|problem| span.damage(0, problem))?;
    // Version 1 does not record its size: it ends where the decoder stopped.
    let unread = input.get_ref().len + input.buffer().len() as u64;
    Ok(Bundle {
        offset: span.start,
        size: total_size.unwrap_or(whole.len - unread),
        compression: Some(Compression { method, version: version as u8 }),
        ..plain
    })
}

fn check_size(packed: Span, size: u64) -> Result<(), String> {
    if size > packed.len.saturating_mul(MAX_RATIO) {
        return Err(format!("{} bytes cannot unpack to {size}", packed.len));
    }
    if size > MAX_UNPACKED_BYTES {
        return Err(format!("it unpacks to {size} bytes; the limit is {} GiB", MAX_UNPACKED_BYTES >> 30));
    }
    Ok(())
}

/// Parses the `size` bytes that `packed` unpacks to, from front to back.
pub fn parse_xz<T>(packed: Span, size: u64, parse_plain: impl FnOnce(Span) -> Parsed<T>) -> Parsed<T> {
    let parse = |decoder: &mut dyn Read| parse_stream(decoder, size, parse_plain, Unpack::Whole);
    let parsed =
        check_size(packed, size).and_then(|()| decode(&mut BufReader::new(packed), Method::Xz, parse));
    parsed.map_err(|problem| packed.damage(0, problem))
}

/// Appends the `size` bytes that `packed` unpacks to. Returns the compression method, which is told from the
/// first bytes.
pub fn unpack_into(bytes: &mut Vec<u8>, packed: Span, size: u64) -> Parsed<Method> {
    let method = if packed.head(4)? == ZSTD_MAGIC { Method::Zstd } else { Method::Zlib };
    check_size(packed, size).map_err(|problem| packed.damage(0, problem))?;
    let read =
        decode(&mut BufReader::new(packed), method, |decoder| decoder.take(size + 1).read_to_end(bytes));
    match read.map_err(|error| packed.damage(0, format!("cannot unpack it: {error}")))? as u64 {
        count if count == size => Ok(method),
        _ => Err(packed.damage(0, format!("it does not unpack to the {size} bytes it claims"))),
    }
}

fn decode<T>(input: &mut BufReader<Span>, method: Method, read: impl FnOnce(&mut dyn Read) -> T) -> T {
    thread_local! {
        /// The context is kept between bundles, because faulting in a new window for each costs more than
        /// unpacking does.
        static ZSTD: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
    }
    match method {
        Method::Xz => read(&mut XzReader::new_mem_limit(input, false, (MAX_HELD_BYTES >> 10) as u32)),
        Method::Zlib => read(&mut ZlibDecoder::new(input)),
        Method::Zstd => ZSTD.with_borrow_mut(|context| {
            // A damaged bundle may have left the context in the middle of a frame. Resetting the session cannot
            // fail.
            _ = context.reset(ResetDirective::SessionOnly);
            read(&mut zstd::Decoder::with_context(input, context).single_frame())
        }),
    }
}

fn parse_stream<T>(
    decoder: &mut dyn Read,
    size: u64,
    parse_plain: impl FnOnce(Span) -> Parsed<T>,
    extent: Unpack,
) -> Result<T, String> {
    let failed = |error: io::Error| format!("cannot unpack the bundle: {error}");
    let stream = Unpacking(RefCell::new(Window { decoder, start: 0, held: Vec::new() }));
    let bundle = parse_plain(Span::new(&stream, 0, size));
    let bundle = bundle.map_err(|damage| format!("in the unpacked bundle, {damage}"))?;
    if extent == Unpack::AsNeeded {
        return Ok(bundle);
    }
    stream.release(size).map_err(failed)?;
    match stream.0.into_inner().decoder.read(&mut [0]) {
        Ok(0) => Ok(bundle),
        Ok(_) => Err(format!("it unpacks to more than the {size} bytes it claims")),
        Err(error) => Err(failed(error)),
    }
}

/// A decoder as a [`Source`]: it holds the bytes between the last release and the furthest read.
struct Unpacking<'a>(RefCell<Window<'a>>);

struct Window<'a> {
    decoder: &'a mut dyn Read,
    start: u64,
    held: Vec<u8>,
}

impl Source for Unpacking<'_> {
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let window = &mut *self.0.borrow_mut();
        let from = offset.checked_sub(window.start);
        let from = from.ok_or_else(|| io::Error::other("it overlaps another entry"))?;
        let to = from + buffer.len() as u64;
        if to > MAX_HELD_BYTES {
            return Err(io::Error::other("it lies over 256 MiB into a compressed entry"));
        }
        let wanted = to.saturating_sub(window.held.len() as u64);
        let read = (&mut window.decoder).take(wanted).read_to_end(&mut window.held)?;
        all_arrived(read as u64, wanted)?;
        buffer.copy_from_slice(&window.held[from as usize..to as usize]);
        Ok(())
    }

    fn release(&self, offset: u64) -> io::Result<()> {
        let window = &mut *self.0.borrow_mut();
        let count = offset.saturating_sub(window.start);
        let from_held = count.min(window.held.len() as u64);
        window.held.drain(..from_held as usize);
        window.start += count;
        let wanted = count - from_held;
        let skipped = io::copy(&mut (&mut window.decoder).take(wanted), &mut io::sink())?;
        all_arrived(skipped, wanted)
    }
}

fn all_arrived(count: u64, wanted: u64) -> io::Result<()> {
    if count < wanted {
        return Err(io::Error::other("the data ends before the size it claims"));
    }
    Ok(())
}
