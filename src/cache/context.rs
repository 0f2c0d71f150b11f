//! What the cached jobs of one command share, and how a job's output is stored.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    sync::{Mutex, atomic::AtomicBool},
};

use serde::{Deserialize, Serialize};

use super::{
    command_key::TOOL_VARIABLES,
    counter,
    key::{self, Digest, Key},
    manifest::{FileHasher, InputManifest},
    storage::{MAX_SIZE, Storage, output},
    tools::Tools,
};
use crate::jobs::{Compile, Graph, Job, JobKind, JobResult, Stop, before_path, ir::IrSummary};

pub struct JobContext<'a> {
    pub compile: &'a Compile<'a>,
    pub graph: &'a Graph,
    pub storage: &'a Storage<'a>,
    pub hasher: FileHasher<'a>,
    pub tools: Tools,
    /// Whether a pass has expanded `__DATE__` or its kin, so that a second compile may rightly differ.
    pub has_read_the_clock: AtomicBool,
    /// What was found in each set of sources. Most of a command's passes read the same set.
    pub surveys: Mutex<HashMap<Digest, Survey>>,
}

/// What takes a search through all the sources of a pass.
#[derive(Clone)]
pub struct Survey {
    pub manifest: Option<InputManifest>,
    pub may_have_assembler_include: bool,
}

/// A job's result as it is stored. Many keys lead to one output, so the output is an entry of its own.
#[derive(Clone, Serialize, Deserialize)]
pub struct CachedResult {
    output: Digest,
    is_executable: bool,
    pub stderr: Vec<u8>,
    ir: Option<IrSummary>,
}

impl CachedResult {
    pub fn to_job_result(&self) -> JobResult {
        JobResult { ir: self.ir.clone(), ..JobResult::without_running(self.stderr.clone()) }
    }

    fn output_key(&self) -> Digest {
        Key::new("output").bytes(self.output).finish()
    }
}

impl JobContext<'_> {
    /// Covers the tools, the arguments and the contents of the temporary inputs, but not those files' names.
    pub fn key(&self, job: &Job, args: &[OsString]) -> Result<Key, Stop> {
        let mut key = Key::new("job")
            .bytes(self.tools.digest)
            .word(&job.program)
            .words(self.compile.variables(TOOL_VARIABLES))
            .words(args.iter().map(|word| before_path(word, self.graph.scratch()).unwrap_or(word)));
        for input in &job.inputs {
            key = key.bytes(fs::read(input)?);
        }
        Ok(key)
    }

    /// Stores a job's output. Returns `None` if the result cannot be given again.
    pub fn save(&self, job: &Job, result: &JobResult) -> Option<CachedResult> {
        if !self.tools.files.is_untouched() {
            self.storage.count(counter::INPUT_CHANGED);
            return None;
        }
        if !result.stdout.is_empty() {
            self.storage.count(counter::PRINTED);
            return None;
        }
        let metadata = job.output.metadata().ok().filter(|metadata| metadata.len() <= MAX_SIZE)?;
        let bytes = fs::read(&job.output).ok()?;
        let cached = CachedResult {
            output: key::digest(&bytes),
            is_executable: metadata.permissions().mode() & 0o100 != 0,
            stderr: result.stderr.clone(),
            ir: result.ir.clone(),
        };
        self.storage.put(&cached.output_key(), &(), &output::pack(&bytes)?);
        Some(cached)
    }

    /// The output of a result, unless it has been evicted.
    pub fn output_of(&self, cached: &CachedResult) -> Option<Vec<u8>> {
        let ((), packed) = self.storage.get(&cached.output_key())?;
        output::unpack(&packed)
    }

    /// Puts the output where the job would have.
    pub fn restore(&self, job: &Job, cached: &CachedResult) -> Option<()> {
        fs::write(&job.output, self.output_of(cached)?).ok()?;
        if cached.is_executable && job.kind == JobKind::Link {
            fs::set_permissions(&job.output, Permissions::from_mode(0o700)).ok()?;
        }
        Some(())
    }

    /// Restores the result that is stored under `key`.
    pub fn look_up(&self, job: &Job, key: &Digest) -> Option<JobResult> {
        let (cached, _) = self.storage.get::<CachedResult>(key)?;
        self.restore(job, &cached).map(|()| cached.to_job_result())
    }
}
