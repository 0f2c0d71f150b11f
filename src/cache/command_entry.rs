//! The entry that serves a whole command, with no process started.

use std::{
    fs::File,
    io::{self, BufRead, Read, Write},
    process::ExitStatus,
};

use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{
    command_inputs::CommandInputs,
    command_key,
    key::Digest,
    location::{Location, RecentKeys},
    manifest::{FileHasher, REFRESH_AFTER},
    mismatch::Mismatch,
    output_paths,
    storage::{Backend, MAX_SIZE, Storage},
    stored_depfile::StoredDepfile,
    stored_path::StoredPath,
};
use crate::{
    jobs::{Compile, CompileResult, Graph, Stop, colour::Colour, replace_file},
    sys::host::Host,
    trace::SavedJob,
};

#[derive(Serialize, Deserialize)]
pub struct CommandEntry {
    inputs: CommandInputs,
    path: StoredPath,
    /// The object's size when unpacked.
    size: u64,
    is_executable: bool,
    depfile: Option<StoredDepfile>,
    stderr: ByteBuf,
    colour: Colour,
    pub jobs: Vec<SavedJob>,
    /// The compressed object. It is stored after the other fields, so that it is not compressed twice.
    #[serde(skip)]
    packed_object: Vec<u8>,
}

impl CommandEntry {
    /// Returns `None` for a result that a later call could not deliver by itself.
    pub fn new(
        inputs: CommandInputs,
        result: &CompileResult,
        jobs: Vec<SavedJob>,
        graph: &Graph,
        compile: &Compile,
    ) -> Option<Self> {
        graph.passes().all(|pass| pass.split_debug_output().is_none()).then_some(())?;
        let object = File::open(result.object.as_ref()?).ok()?;
        let entry = Self {
            inputs,
            path: StoredPath::new(&result.path),
            size: object.metadata().ok()?.len(),
            is_executable: result.is_executable(),
            depfile: graph
                .depfile
                .as_ref()
                .zip(result.depfile.as_ref())
                .map(|(it, (_, text))| StoredDepfile::new(it, text)),
            stderr: result.stderr.clone().into(),
            colour: result.colour,
            jobs,
            packed_object: pack(object).ok()?,
        };
        Some(entry).filter(|entry| entry.may_serve(compile) && result.stdout.is_empty())
    }

    /// Stores the entry under the command's key. `portable` is the key by which other locations are to find it.
    pub fn store(&self, compile: &Compile, portable: Option<&Digest>, storage: &Storage) {
        let key = command_key::of(compile);
        storage.put_in(Backend::Local, &key, self, &self.packed_object);
        portable.inspect(|portable| RecentKeys::add(storage, Backend::Local, portable, &key));
    }

    /// Finds an entry, of this location or of another, whose inputs are those of the command. The error has a reason
    /// for each entry that was found and does not serve.
    pub fn look_up(compile: &Compile, storage: &Storage, hasher: &FileHasher) -> Result<Self, Vec<Mismatch>> {
        let load = |key: &Digest| {
            let (entry, packed_object) = storage.get_from::<Self>(Backend::Local, key)?;
            Some(Self { packed_object, ..entry })
        };
        let (key, mut reasons) = (command_key::of(compile), Vec::new());
        if let Some(entry) = load(&key).filter(|entry| entry.may_serve(compile)) {
            match entry.checked(compile, None, storage, hasher) {
                Ok(entry) => return Ok(entry),
                Err(reason) => reasons.push(reason),
            }
        }
        let Some((portable, location)) = command_key::portable(compile, hasher) else { return Err(reasons) };
        for entry in RecentKeys::others(storage, Backend::Local, &portable, &key).iter().filter_map(load) {
            let moved = entry.relocated(&location, compile);
            match moved.and_then(|entry| entry.checked(compile, Some(&portable), storage, hasher)) {
                Ok(entry) => return Ok(entry),
                Err(reason) => reasons.push(reason),
            }
        }
        Err(reasons)
    }

    /// Checks the entry's inputs. If that has read many bytes, the entry is stored again with the new file stats, which
    /// spares the next check from reading them.
    fn checked(
        mut self,
        compile: &Compile,
        portable: Option<&Digest>,
        storage: &Storage,
        hasher: &FileHasher,
    ) -> Result<Self, Mismatch> {
        if self.inputs.check(hasher)? > REFRESH_AFTER.max(self.packed_object.len() as u64) {
            self.store(compile, portable, storage);
        }
        Ok(self)
    }

    fn relocated(mut self, location: &Location, compile: &Compile) -> Result<Self, Mismatch> {
        let relocation = self.inputs.move_to(location)?;
        self.stderr = relocation.diagnostics(&self.stderr)?.into();
        let moved = || {
            let (object, depfile) = outputs(compile);
            let object = object?;
            if let Some(stored) = &mut self.depfile {
                *stored = stored.relocated(&relocation, &depfile?, [&self.path, &object])?;
            }
            self.path = object;
            Some(self).filter(|entry| entry.may_serve(compile))
        };
        moved().ok_or_else(|| Mismatch::HoldsPath(relocation.working_dirs[0].to_path_buf()))
    }

    /// Whether the entry's outputs are those that the command line names. Anyone who can write to the cache can
    /// make a valid entry, and without this check could have rocwrap overwrite any file.
    fn may_serve(&self, compile: &Compile) -> bool {
        let (object, depfile) = outputs(compile);
        object.as_ref() == Some(&self.path)
            && depfile.as_ref() == self.depfile.as_ref().map(|depfile| &depfile.path)
            && (!self.is_executable || compile.invocation.device_only)
            && self.size <= MAX_SIZE
    }

    /// The object is written last, since a build takes it as the sign that the compile is done.
    pub fn deliver(&self, host: &Host) -> Result<ExitStatus, Stop> {
        if let Some(depfile) = &self.depfile {
            replace_file(&depfile.path, false, |file| file.write_all(&depfile.text))?;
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
        self.depfile.as_ref().map(|depfile| &depfile.text[..])
    }

    pub fn stderr(&self) -> &[u8] {
        &self.stderr
    }
}

/// The object and the dependency file that the command line names.
fn outputs(Compile { args, invocation, plan, .. }: &Compile) -> (Option<StoredPath>, Option<StoredPath>) {
    let depfile = plan.stdout.clone().or_else(|| output_paths::depfile(args, invocation));
    (output_paths::object(args, invocation).map(StoredPath::new), depfile.map(StoredPath::new))
}

/// LZ4 packs less tightly than zstd, but zstd's unpacking would be the largest part of a hit. The blocks are small
/// because, in a process so short, fresh pages of memory cost more than further writes.
pub fn pack(mut object: impl Read) -> io::Result<Vec<u8>> {
    let mut encoder =
        FrameEncoder::with_frame_info(FrameInfo::new().block_size(BlockSize::Max64KB), Vec::new());
    io::copy(&mut object, &mut encoder)?;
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
