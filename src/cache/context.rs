//! What the cached jobs of one command share, and how a job's output is stored.

use std::{
    collections::HashMap,
    ffi::OsStr,
    fs::{self, Permissions},
    io,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::Path,
    sync::Mutex,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{
    counter,
    key::{self, Digest, Key},
    location::Ties,
    manifest::{CompileStart, FileHasher, InputManifest},
    storage::{Backend, MAX_SIZE, Storage, output},
    tools::Tools,
};
use crate::{
    jobs::{
        Compile, Graph, Job, JobKind, JobResult, Reuse, Stop, TOOL_VARIABLES, ir::IrSummary, is_executable,
        options, without_temporary,
    },
    objfile::{
        restamp::Restamp,
        stamps::{self, Checksum, Stamps},
    },
};

pub struct JobContext<'a> {
    pub compile: &'a Compile<'a>,
    pub graph: &'a Graph,
    pub storage: &'a Storage<'a>,
    pub hasher: FileHasher<'a>,
    pub tools: Tools,
    start: CompileStart,
    /// What was found in each set of sources. Most of a command's passes read the same set.
    pub scans: Mutex<HashMap<Digest, SourceScan>>,
}

/// What is found by searching all the sources of a pass.
#[derive(Clone)]
pub struct SourceScan {
    pub manifest: Option<InputManifest>,
    pub may_have_assembler_include: bool,
    pub ties: Ties,
}

/// A job's result as it is stored. Many keys lead to one output, so the output is an entry of its own.
#[derive(Clone, Serialize, Deserialize)]
pub struct CachedResult {
    output: Digest,
    split_debug_output: Option<Digest>,
    is_executable: bool,
    pub stderr: Vec<u8>,
    ir: Option<IrSummary>,
    /// The processor time that a hit saves.
    cost: Duration,
    /// The stamps that the output has and its key leaves out.
    pub stamps: Stamps,
}

/// A cached result as the job would give it now.
pub struct Reused {
    pub output: Vec<u8>,
    split_debug_output: Option<Vec<u8>>,
    pub result: JobResult,
    is_executable: bool,
}

impl Reused {
    /// Puts the output where the job would have.
    pub fn restore(self, job: &Job) -> io::Result<JobResult> {
        fs::write(&job.output, self.output)?;
        if let Some((path, bytes)) = job.split_debug_output().zip(self.split_debug_output) {
            fs::write(path, bytes)?;
        }
        if self.is_executable && job.kind == JobKind::Link {
            fs::set_permissions(&job.output, Permissions::from_mode(0o700))?;
        }
        Ok(self.result)
    }
}

fn output_key(digest: &Digest) -> Digest {
    Key::new("output").bytes(digest).finish()
}

impl<'a> JobContext<'a> {
    /// Fails with the reason if these jobs cannot be cached.
    pub fn new(compile: &'a Compile, graph: &'a Graph, storage: &'a Storage) -> Result<Self, Stop> {
        options::check_all_self_contained(graph)?;
        // The start is taken after the driver has run, so that a header which the build has only just made is old enough.
        let start = match storage.may_write(Backend::Local) && graph.passes().next().is_some() {
            true => CompileStart::new(compile, &graph.output),
            false => CompileStart::by_this_machine(),
        };
        let hasher = FileHasher::new(storage, start.moment);
        let tools = Tools::identify(graph, compile, storage, &hasher)?;
        Ok(Self { compile, graph, storage, hasher, tools, start, scans: Mutex::default() })
    }

    /// Covers the tools and `args`, but not the names of temporary files.
    pub fn key<W: AsRef<[u8]>>(&self, job: &Job, args: impl IntoIterator<Item = W>) -> Key {
        let key = Key::new("job")
            .bytes(self.tools.digest)
            .word(job.program.file_name().unwrap_or_default())
            .words(self.compile.variables(TOOL_VARIABLES));
        key.words(
            args.into_iter().map(|word| {
                without_temporary(OsStr::from_bytes(word.as_ref()), self.graph.scratch()).to_owned()
            }),
        )
    }

    /// The stamps of a pass: the unit's hash if rocwrap has chosen it, and `checksums`.
    pub fn stamps(&self, checksums: Vec<Checksum>) -> Stamps {
        let id = self.compile.plan.unit_id.as_ref();
        Stamps {
            unit_hashes: id.and_then(|id| stamps::unit_hash(id.text.as_bytes())).into_iter().collect(),
            checksums,
        }
    }

    /// Stores a job's output. Returns the result for an entry and the output's bytes, or `None` if the result cannot be
    /// given again.
    pub fn save(&self, job: &Job, result: &JobResult, stamps: Stamps) -> Option<(CachedResult, Vec<u8>)> {
        if !self.tools.files.is_untouched() || !self.start.known_inputs_are_untouched() {
            self.storage.count(counter::INPUT_CHANGED);
            return None;
        }
        if !result.stdout.is_empty() {
            self.storage.count(counter::PRINTED);
            return None;
        }
        let (output, bytes) = self.save_file(&job.output)?;
        let split_debug_output = match job.split_debug_output() {
            Some(path) => Some(self.save_file(path)?.0),
            None => None,
        };
        let cached = CachedResult {
            output,
            split_debug_output,
            is_executable: is_executable(&job.output),
            stderr: result.stderr.clone(),
            ir: result.ir.clone(),
            cost: result.cost(),
            stamps,
        };
        Some((cached, bytes))
    }

    fn save_file(&self, path: &Path) -> Option<(Digest, Vec<u8>)> {
        path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_SIZE)?;
        let bytes = fs::read(path).ok()?;
        let digest = key::digest(&bytes);
        self.storage.put(&output_key(&digest), &(), &output::pack(&bytes)?);
        Some((digest, bytes))
    }

    fn load_file(&self, digest: &Digest) -> Option<Vec<u8>> {
        output::unpack(&self.storage.get::<()>(&output_key(digest))?.1)
    }

    /// Returns `None` if the output has been evicted, or cannot be given these stamps.
    pub fn reuse(&self, job: &Job, cached: &CachedResult, stamps: &Stamps) -> Option<Reused> {
        let restamp = Restamp::between(&cached.stamps, stamps)?;
        let split_debug_output = match &cached.split_debug_output {
            Some(digest) => Some(self.load_file(digest)?),
            None => None,
        };
        let Some(output) =
            restamp.in_file(self.load_file(&cached.output)?, !self.graph.delivers_bitcode(job))
        else {
            debug!("cache: an output cannot be given another unit's ID or other checksums");
            return None;
        };
        let result = JobResult {
            ir: cached.ir.clone(),
            reuse: Some(Reuse::Cached { cost: cached.cost }),
            ..JobResult::without_running(restamp.in_text(&cached.stderr))
        };
        Some(Reused { output, split_debug_output, result, is_executable: cached.is_executable })
    }
}
