//! What the jobs of one command share.

use std::{
    ffi::OsString,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::Command,
};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{
    Stop, counter,
    evidence::Observer,
    jobs::{self, Job, Kind},
    key::{self, Digest, Key},
    request::{Request, TOOL_VARIABLES},
    store::{MAX_SIZE, Store, output},
    tools::Tools,
};

/// Clang frees little and grows its heap in small steps. These take several percent off a compile.
const MALLOC_TUNING: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456:glibc.malloc.tcache_count=4000";

pub struct Session<'a> {
    pub request: &'a Request<'a>,
    pub store: &'a Store<'a>,
    pub observer: Observer<'a>,
    pub tools: Tools,
    pub clang_major: u32,
    pub links_targets: bool,
    pub scratch: TempDir,
}

/// What a job made. Many keys lead to one output, so it is an entry of its own.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    output: Digest,
    executable: bool,
    pub stderr: Vec<u8>,
}

impl Session<'_> {
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = self.request.plan.command_for(program);
        command.env("TMPDIR", self.scratch());
        if self.request.variable("GLIBC_TUNABLES").is_none() {
            command.env("GLIBC_TUNABLES", MALLOC_TUNING);
        }
        command
    }

    /// Covers the tools, the arguments and the temporary inputs, but not the temporary files' names.
    pub fn key(&self, job: &Job, args: &[OsString]) -> Result<Key, Stop> {
        let mut key = Key::new("job")
            .bytes(self.tools.digest)
            .word(&job.program)
            .words(self.request.variables(TOOL_VARIABLES))
            .words(args.iter().map(|word| jobs::before_temporary(word, self.scratch()).unwrap_or(word)));
        for input in &job.inputs {
            key = key.bytes(fs::read(input)?);
        }
        Ok(key)
    }

    /// Stores a job's output. Fails if the tools have changed under the job.
    pub fn save(&self, job: &Job, stderr: &[u8]) -> Option<Outcome> {
        if !self.tools.files.is_untouched() {
            self.store.count(counter::INPUT_CHANGED);
            return None;
        }
        let bytes = fs::read(&job.output).ok().filter(|bytes| bytes.len() as u64 <= MAX_SIZE)?;
        let outcome = Outcome {
            output: key::digest(&bytes),
            executable: is_executable(&job.output),
            stderr: stderr.to_vec(),
        };
        self.store.put(&outcome.key(), &(), &output::pack(&bytes)?);
        Some(outcome)
    }

    /// Puts the output where the job would have, unless it has been evicted.
    pub fn restore(&self, job: &Job, outcome: &Outcome) -> Option<()> {
        let ((), packed) = self.store.get(&outcome.key())?;
        fs::write(&job.output, output::unpack(&packed)?).ok()?;
        if outcome.executable && matches!(job.kind, Kind::Link) {
            fs::set_permissions(&job.output, Permissions::from_mode(0o700)).ok()?;
        }
        Some(())
    }

    pub fn look_up(&self, job: &Job, key: &Digest) -> Option<Outcome> {
        let (outcome, _) = self.store.get(key)?;
        self.restore(job, &outcome).map(|()| outcome)
    }
}

impl Outcome {
    fn key(&self) -> Digest {
        Key::new("output").bytes(self.output).finish()
    }
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.permissions().mode() & 0o100 != 0)
}
