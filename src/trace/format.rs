//! A line of the trace, in JSON. `docs/report.md` describes it.
//!
//! Times are in microseconds and sizes in bytes. A field that is zero or absent is left out. A reader ignores the
//! fields that it does not know, so only a change of meaning needs another version.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Write},
    path::Path,
    time::Duration,
};

use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;
/// Every line starts with this text, which occurs nowhere else in a line. A reader can therefore find a line that
/// follows a cut one.
pub const LINE_START: &str = r#"{"format":"#;

/// One call of rocwrap, which is one line of the trace.
#[derive(Default, Serialize, Deserialize)]
pub struct Call<'a> {
    pub format: u32,
    pub kind: CallKind,
    /// The source, or the output of a link.
    #[serde(borrow)]
    pub file: Cow<'a, str>,
    /// The time since the Unix epoch.
    pub start: u64,
    pub wall: u64,
    /// The processor time of the call and all its jobs.
    pub cpu: u64,
    pub cores: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed: bool,
    /// Why the call ran without the cache, or was left to clang's driver.
    #[serde(default, borrow, skip_serializing_if = "is_default")]
    pub bypass: Cow<'a, str>,
    /// Why the cache did not have the whole command.
    #[serde(default, borrow, skip_serializing_if = "is_default")]
    pub miss: Cow<'a, str>,
    #[serde(default, borrow)]
    pub jobs: Vec<Job<'a>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallKind {
    #[default]
    Compile,
    Link,
    Query,
    /// A whole build under `rocwrap run --report`. Its times include those of the build's calls.
    Build,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Job<'a> {
    pub kind: JobKind,
    /// The GPU target, without features. It is empty in a job for the host or for all targets.
    #[serde(default, borrow, skip_serializing_if = "is_default")]
    pub target: Cow<'a, str>,
    pub how: How,
    /// The time since the call's start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: u64,
    /// The part of `wall` that the job spent waiting for memory.
    #[serde(default, skip_serializing_if = "is_default")]
    pub wait: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub wall: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cpu: u64,
    /// The largest resident size of the job's process.
    #[serde(default, skip_serializing_if = "is_default")]
    pub peak: u64,
    /// The size of the target's code or bitcode that goes into the result.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bytes: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub restarts: u32,
    /// The target whose work a shared job has taken over.
    #[serde(default, borrow, skip_serializing_if = "is_default")]
    pub donor: Cow<'a, str>,
    /// The processor time that a cached job took before it was stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: u64,
    /// The machine in the cluster that ran the job. `cpu` is then only what this machine spent on the job.
    #[serde(default, borrow, skip_serializing_if = "is_default")]
    pub worker: Cow<'a, str>,
    /// The wall time that the job took on `worker`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub remote: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sent: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub received: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobKind {
    #[default]
    Pass,
    Link,
    Bundle,
    /// A whole command that clang's driver has run.
    Command,
}

/// How a job's output was obtained.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    #[default]
    Compiled,
    Shared,
    Cached,
    Bypassed,
}

impl Call<'_> {
    /// Appends the call as one line. The line goes out in a single write to a file opened for appending, so the
    /// lines of parallel calls do not mix.
    pub fn append_to(&self, path: &Path) -> io::Result<()> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        File::options().create(true).append(true).open(path)?.write_all(&line)
    }
}

pub fn microseconds(time: Duration) -> u64 {
    time.as_micros() as u64
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
