//! All that a compile leaves behind.

mod paths;

use std::{
    ffi::{OsStr, OsString},
    fs::Permissions,
    io::{self, BufWriter, Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use lz4::{BlockMode, BlockSize, ContentChecksum, Decoder, EncoderBuilder, liblz4::BlockChecksum};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tempfile::NamedTempFile;

use super::{
    Stop, counter,
    diagnostics::{self, Colour},
    request::{Request, is_special},
    store::{MAX_SIZE, TEMPORARY},
};
use crate::{cmdline::invocation::Invocation, sys::host::Host};

/// An object passes through this much memory at a time. In a process so short, fresh pages cost more than copies.
const BLOCK: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
pub struct Product {
    pub path: OsString,
    /// The object's size when unpacked.
    pub size: u64,
    pub executable: bool,
    /// Its path and its text.
    pub depfile: Option<(OsString, ByteBuf)>,
    pub stderr: ByteBuf,
    pub colour: Colour,
}

/// LZ4 packs less tightly than zstd, whose unpacking would be the largest part of a hit.
pub fn pack(object: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = EncoderBuilder::new()
        .block_size(BlockSize::Max64KB)
        .block_mode(BlockMode::Independent)
        // The entry has a checksum of its own.
        .block_checksum(BlockChecksum::NoBlockChecksum)
        .checksum(ContentChecksum::NoChecksum)
        .build(Vec::new())?;
    encoder.write_all(object)?;
    let (packed, result) = encoder.finish();
    result.map(|()| packed)
}

/// Fails unless the stream holds exactly `size` bytes, and never writes more than one further byte.
pub fn unpack(packed: &[u8], size: u64, to: &mut impl Write) -> io::Result<()> {
    let written = io::copy(&mut Decoder::new(packed)?.take(size.saturating_add(1)), to)?;
    if written == size { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
}

impl Product {
    /// Whether this is a product that the command could have. Anyone who can write to the cache can make a
    /// valid entry, so a stored product must pass this before it is delivered.
    pub fn may_serve(&self, request: &Request) -> bool {
        let invocation = Invocation::of(&request.args);
        let depfile = request.plan.stdout.clone().or_else(|| paths::depfile(&request.args, &invocation));
        paths::object(&request.args, &invocation).is_some_and(|path| path.as_os_str() == self.path)
            && depfile.as_deref().map(Path::as_os_str) == self.depfile.as_ref().map(|(path, _)| &**path)
            // Only a bare code object comes straight from the linker.
            && (!self.executable || invocation.device_only)
            && self.size <= MAX_SIZE
    }

    /// The object comes last: a build takes it as the sign that the compile is done.
    pub fn deliver(&self, packed_object: &[u8], host: &Host) -> Result<(), Stop> {
        if let Some((path, text)) = &self.depfile {
            replace(path, 0o666, |file| file.write_all(text))?;
        }
        let mode = if self.executable { 0o777 } else { 0o666 };
        replace(&self.path, mode, |file| unpack(packed_object, self.size, file))?;
        diagnostics::show(&self.stderr, self.colour, host);
        Ok(())
    }
}

/// Renames a new file to `path`. It gets as much of `mode` as the umask allows.
fn replace(
    path: &OsStr,
    mode: u32,
    fill: impl FnOnce(&mut BufWriter<NamedTempFile>) -> io::Result<()>,
) -> Result<(), Stop> {
    let dir = Path::new(path).parent().filter(|_| !is_special(path)).ok_or(counter::SPECIAL_FILE)?;
    let file = tempfile::Builder::new()
        .prefix(TEMPORARY)
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(dir)?;
    let mut writer = BufWriter::with_capacity(BLOCK, file);
    fill(&mut writer)?;
    let file = writer.into_inner().map_err(io::Error::from)?;
    Ok(file.persist(path).map(drop).map_err(io::Error::from)?)
}
