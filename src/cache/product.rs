//! All that a compile leaves behind.

use std::{
    ffi::{OsStr, OsString},
    io::{self, BufWriter, Read, Write},
};

use lz4::{BlockMode, BlockSize, ContentChecksum, Decoder, EncoderBuilder, liblz4::BlockChecksum};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    Stop, counter,
    diagnostics::{self, Colour},
    request::is_special,
    store::temporary_for,
};
use crate::host::Host;

/// An object passes through this much memory at a time. In a process so short, fresh pages cost more than copies.
const BLOCK: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
pub struct Product {
    pub path: OsString,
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

impl Product {
    /// The object comes last: a build takes it as the sign that the compile is done.
    pub fn deliver(&self, packed_object: &[u8], host: &Host) -> Result<(), Stop> {
        if let Some((path, text)) = &self.depfile {
            replace(path, text.as_slice(), 0o666)?;
        }
        replace(&self.path, Decoder::new(packed_object)?, if self.executable { 0o777 } else { 0o666 })?;
        diagnostics::show(&self.stderr, self.colour, host);
        Ok(())
    }
}

fn replace(path: &OsStr, mut content: impl Read, mode: u32) -> Result<(), Stop> {
    if is_special(path) {
        return Err(counter::SPECIAL_FILE.into());
    }
    let mut writer = BufWriter::with_capacity(BLOCK, temporary_for(path.as_ref(), mode)?);
    io::copy(&mut content, &mut writer)?;
    let file = writer.into_inner().map_err(io::Error::from)?;
    Ok(file.persist(path).map(drop).map_err(io::Error::from)?)
}
