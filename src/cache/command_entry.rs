//! The entry that serves a whole command, with no process started.

use std::{
    io::{self, BufRead, Write},
    process::ExitStatus,
};

use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    key::Digest,
    manifest::{FileHasher, InputManifest, REFRESH_AFTER},
    output_paths,
    storage::{Backend, MAX_SIZE, Storage},
    stored_path::StoredPath,
};
use crate::{
    jobs::{Compile, CompileResult, Stop, colour::Colour, replace_file},
    sys::host::Host,
};

#[derive(Serialize, Deserialize)]
pub struct CommandEntry {
    manifest: InputManifest,
    path: StoredPath,
    /// The object's size when unpacked.
    size: u64,
    is_executable: bool,
    /// The dependency file's path and text.
    depfile: Option<(StoredPath, ByteBuf)>,
    stderr: ByteBuf,
    colour: Colour,
    /// It is stored after the other fields, so that it is not compressed twice.
    #[serde(skip)]
    packed_object: Vec<u8>,
}

impl CommandEntry {
    /// Returns `None` for a result that a later call could not deliver by itself.
    pub fn new(
        manifest: InputManifest,
        result: &CompileResult,
        object: &[u8],
        compile: &Compile,
    ) -> Option<Self> {
        let entry = Self {
            manifest,
            path: StoredPath::new(&result.path),
            size: object.len() as u64,
            is_executable: result.is_executable(),
            depfile: result.depfile.as_ref().map(|(path, text)| (StoredPath::new(path), text.clone().into())),
            stderr: result.stderr.clone().into(),
            colour: result.colour,
            packed_object: pack(object).ok()?,
        };
        Some(entry).filter(|entry| entry.may_serve(compile) && result.stdout.is_empty())
    }

    pub fn store(&self, key: &Digest, storage: &Storage) {
        storage.put_in(Backend::Local, key, self, &self.packed_object);
    }

    /// The entry under `key`, if its inputs are still the same.
    pub fn look_up(key: &Digest, compile: &Compile, storage: &Storage, hasher: &FileHasher) -> Option<Self> {
        let (entry, packed_object) = storage.get_from::<Self>(Backend::Local, key)?;
        let mut entry = Some(Self { packed_object, ..entry }).filter(|entry| entry.may_serve(compile))?;
        if entry.manifest.still_matches(hasher)? > REFRESH_AFTER.max(entry.packed_object.len() as u64) {
            entry.store(key, storage);
        }
        Some(entry)
    }

    /// Whether the entry's outputs are those that the command line names. Anyone who can write to the cache can
    /// make a valid entry, and without this check could have rocwrap overwrite any file.
    fn may_serve(&self, compile: &Compile) -> bool {
        let Compile { args, invocation, plan, .. } = compile;
        let depfile = plan.stdout.clone().or_else(|| output_paths::depfile(args, invocation));
        output_paths::object(args, invocation).map(StoredPath::new).as_ref() == Some(&self.path)
            && depfile.map(StoredPath::new).as_ref() == self.depfile.as_ref().map(|(path, _)| path)
            && (!self.is_executable || invocation.device_only)
            && self.size <= MAX_SIZE
    }

    /// The object is written last, since a build takes it as the sign that the compile is done.
    pub fn deliver(&self, host: &Host) -> Result<ExitStatus, Stop> {
        if let Some((path, text)) = &self.depfile {
            replace_file(path, false, |file| file.write_all(text))?;
        }
        replace_file(&self.path, self.is_executable, |file| unpack(&self.packed_object, self.size, file))?;
        self.colour.show(&self.stderr, host);
        Ok(ExitStatus::default())
    }

    pub fn object(&self) -> io::Result<Vec<u8>> {
        let mut object = Vec::new();
        unpack(&self.packed_object, self.size, &mut object).map(|()| object)
    }

    pub fn depfile_text(&self) -> Option<&[u8]> {
        self.depfile.as_ref().map(|(_, text)| &text[..])
    }

    pub fn stderr(&self) -> &[u8] {
        &self.stderr
    }
}

/// LZ4 packs less tightly than zstd, but zstd's unpacking would be the largest part of a hit. The blocks are small
/// because, in a process so short, fresh pages of memory cost more than further writes.
pub fn pack(object: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder =
        FrameEncoder::with_frame_info(FrameInfo::new().block_size(BlockSize::Max64KB), Vec::new());
    encoder.write_all(object)?;
    Ok(encoder.finish()?)
}

/// Fails unless the stream holds exactly `size` bytes, and never writes more than that.
pub fn unpack(packed: &[u8], size: u64, to: &mut impl Write) -> io::Result<()> {
    let (mut decoder, mut left) = (FrameDecoder::new(packed), size);
    loop {
        let block = decoder.fill_buf()?;
        let length = block.len();
        if length == 0 {
            return if left == 0 { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) };
        }
        left = left.checked_sub(length as u64).ok_or(io::ErrorKind::InvalidData)?;
        to.write_all(block)?;
        decoder.consume(length);
    }
}
