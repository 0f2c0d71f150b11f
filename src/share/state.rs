//! What the jobs of one command have left for each other.

use std::{
    ffi::OsString,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use tracing::debug;

use super::{isa_version, kinship::Release, outcome::Outcome, pass_command::PassCommand, reading::Reading};
use crate::jobs::{Graph, Job, JobResult, ir::IrSummary};

/// Results that an earlier command has left.
pub trait Cached: Sync {
    /// The output and the result of a job, if they can be had with nothing run.
    fn find(&self, job: &Job) -> Option<(Vec<u8>, JobResult)>;
}

pub struct State<'a> {
    pub graph: &'a Graph,
    pub release: Release,
    /// The GPU passes, in the driver's order. The other fields refer to a pass by its index here.
    pub passes: Vec<GpuPass<'a>>,
    /// A pass whose source has an error has `None`.
    pub readings: Log<(usize, Option<Arc<Reading>>)>,
    pub front_ends: Log<Arc<FrontEnd>>,
    pub finished: Log<Arc<FinishedPass>>,
    pub links: Log<Arc<FinishedLink>>,
    /// The passes that have started from IR in vain. Their relatives would do so too.
    pub failed_resumes: Log<usize>,
    /// For each job, its output and what it has shared.
    pub outcomes: Log<(PathBuf, Outcome)>,
}

pub struct GpuPass<'a> {
    pub job: &'a Job,
    pub processor: &'a str,
    pub command: PassCommand,
    /// The lock of a family's first pass is held while the preprocessor runs for any pass of that family.
    pub family_lock: Mutex<()>,
}

/// The run of a pass that something was taken from.
#[derive(Clone)]
pub struct Origin {
    pub pass: usize,
    /// The options that the pass ran with, to which a cache adds its own. They are not known for a cached result.
    pub options: Option<Vec<OsString>>,
}

/// The IR that a front end has made, with its use-list order, in a file.
pub struct FrontEnd {
    pub origin: Origin,
    pub path: PathBuf,
    pub summary: IrSummary,
    /// The front end's diagnostics. This is `None` if the back end's are mixed in.
    pub stderr: Option<Vec<u8>>,
}

pub struct FinishedPass {
    pub origin: Origin,
    pub output: Vec<u8>,
    pub result: JobResult,
    /// The IR as it went to the code generator, with its use-list order.
    pub optimised: Option<PathBuf>,
}

pub struct FinishedLink {
    pub identity: blake3::Hash,
    pub processor: String,
    pub output: Vec<u8>,
}

/// A list to which several threads add.
pub struct Log<T>(Mutex<Vec<T>>);

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Log<T> {
    pub fn add(&self, item: T) -> T {
        self.0.lock().unwrap().push(item.clone());
        item
    }

    pub fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }
}

impl<'a> State<'a> {
    pub fn new(graph: &'a Graph, release: Release) -> Self {
        let pass = |job: &'a Job| {
            Some(GpuPass {
                job,
                processor: job.processor()?,
                command: PassCommand::of(job),
                family_lock: Mutex::default(),
            })
        };
        let (readings, front_ends, finished, links, failed_resumes, outcomes) = Default::default();
        let passes = graph.passes().filter_map(pass).collect();
        Self { graph, release, passes, readings, front_ends, finished, links, failed_resumes, outcomes }
    }

    pub fn note(&self, job: &Job, outcome: Outcome) {
        debug!("share: {job} {}", outcome.describe());
        self.outcomes.add((job.output.clone(), outcome));
    }
}

impl GpuPass<'_> {
    /// The value of `__oclc_ISA_version`, which is `None` without the device libraries.
    pub fn isa_version(&self) -> Result<Option<u32>, Outcome> {
        self.command
            .isa_library()
            .map(|path| isa_version::of_library(path).ok_or(Outcome::Options))
            .transpose()
    }
}
