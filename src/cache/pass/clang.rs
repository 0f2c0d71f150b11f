//! One pass with its key, and the runs of clang that the cache makes for it.

use std::{
    cell::{Cell, OnceCell},
    ffi::{OsStr, OsString},
    fs,
    ops::ControlFlow,
};

use bstr::ByteSlice;

use super::{includes::IncludeSet, keys::PassKeys};
use crate::{
    cache::{context::JobContext, manifest::CommentEffect},
    jobs::{
        Executor, HEADER_TRACE_OPTION, Job, JobResult, Monitor, Stop, UNWATCHED, colour, depfile,
        options::{PassOptions, TEXT_OPTIONS},
    },
};

/// Debug information holds the path and the checksum of each file.
pub const DEBUG_OPTION: &str = "-debug-info-kind=*";
/// These options read comments, change what a comment is, or put comments or their extent into the output.
const COMMENT_OPTIONS: &[&str] = &[
    "-fcoverage-mapping",
    "-gembed-source",
    "-debug-info-macro",
    // The checksums go into the hash that pairs the two files.
    "-split-dwarf-file",
    "-Wdocumentation*",
    "-Werror=documentation*",
    "-Weverything",
    "-std=c++98",
    "-std=c++03",
    "-std=gnu++98",
    "-std=gnu++03",
];

/// What `-Wdate-time` says wherever `__DATE__` or its kin is expanded, however its name came about.
const CLOCK_WARNING: &str = "expansion of date or time macro";

pub struct Pass<'a> {
    pub job: &'a Job,
    pub options: PassOptions,
    pub context: &'a JobContext<'a>,
    /// The executor for whatever the cache cannot give.
    inner: &'a dyn Executor,
    monitor: Monitor<'a>,
    pub keys: PassKeys,
    /// Whether the output is bitcode that the user gets, which holds the source offsets of its inline assembly.
    pub keeps_offsets: bool,
    pub comment_effect: CommentEffect,
    has_read_the_clock: Cell<bool>,
    preprocessed: OnceCell<Option<Preprocessed>>,
}

pub struct Preprocessed {
    pub text: Vec<u8>,
    pub includes: Vec<OsString>,
    pub has_diagnostics: bool,
}

impl<'a> Pass<'a> {
    /// Returns `None` if the device bitcode or another such file is changing.
    pub fn new(
        job: &'a Job,
        context: &'a JobContext<'a>,
        inner: &'a dyn Executor,
        monitor: Monitor<'a>,
    ) -> Result<Option<Self>, Stop> {
        let options = PassOptions::new(job, context.graph.scratch())?;
        let Some(keys) = PassKeys::new(job, &options, context)? else { return Ok(None) };
        let keeps_offsets = context.graph.delivers_bitcode(job);
        let comment_effect = match () {
            _ if keeps_offsets || job.has_any(COMMENT_OPTIONS) => CommentEffect::Any,
            _ if job.has(DEBUG_OPTION) => CommentEffect::Checksum,
            _ => CommentEffect::None,
        };
        let (has_read_the_clock, preprocessed) = Default::default();
        Ok(Some(Self {
            job,
            options,
            context,
            inner,
            monitor,
            keys,
            keeps_offsets,
            comment_effect,
            has_read_the_clock,
            preprocessed,
        }))
    }

    /// Whether any byte of a source, even in a comment, may show in the output or the diagnostics.
    pub fn shows_comments(&self) -> bool {
        self.comment_effect != CommentEffect::None
    }

    /// Whether the output has the source's path as it was given. Bitcode does, and ThinLTO builds names from that.
    pub fn shows_source_path(&self) -> bool {
        self.keeps_offsets || self.job.has_any(&["-flto=thin", "-foffload-lto=thin"])
    }

    /// Returns `None` if any of these files has changed since the compile began.
    pub fn read<'p>(&'p self, includes: &'p [OsString]) -> Option<IncludeSet<'p>> {
        IncludeSet::read(includes, &self.options, &self.keys.location, &self.context.hasher)
    }

    /// The pass with other options for its action. Its dependency file lists what it reads.
    fn variant<W: AsRef<OsStr>>(&self, action: impl IntoIterator<Item = W>) -> Job {
        let is_kept = |word: &OsString| !TEXT_OPTIONS.iter().any(|option| word == option);
        let mut args: Vec<_> =
            self.options.args().filter(is_kept).chain(self.options.epoch.clone()).collect();
        let list = self.job.temporary(".list");
        args.extend(action.into_iter().map(|word| word.as_ref().to_owned()));
        args.push(colour::OPTION.into());
        args.extend(depfile::list_options(&list));
        Job { args, depfile: Some(list), ..self.job.clone() }
    }

    /// The files that the last complete run has read.
    pub fn listed(&self) -> Result<Vec<OsString>, Stop> {
        Ok(depfile::parse(&fs::read(self.job.temporary(".list"))?))
    }

    /// The headers that the last run of [`Self::run`] has entered or skipped, in order, each on a line. Unlike the
    /// dependency file, this is written as the front end goes, and has their exact names.
    pub fn trace(&self) -> Vec<u8> {
        fs::read(self.job.temporary(".trace")).unwrap_or_default()
    }

    /// Runs the pass with `action`, and notes whether it expands `__DATE__` or its kin. If it does, the pass starts
    /// again without the warning that has shown it. `before_start` removes what an earlier start has left.
    pub fn run(
        &self,
        action: &[OsString],
        before_start: &dyn Fn(),
        checkpoint: Monitor,
    ) -> Result<JobResult, Stop> {
        let (trace, is_watching) = (self.job.temporary(".trace"), !self.has_read_the_clock.get());
        _ = fs::remove_file(&trace);
        before_start();
        let mut options =
            ["-sys-header-deps", "-fshow-skipped-includes", HEADER_TRACE_OPTION].map(OsString::from).to_vec();
        options.push(trace.into());
        options.extend(is_watching.then(|| "-Wdate-time".into()));
        let searched = Cell::new(0);
        let shows_clock = |stderr: &[u8]| {
            let start = searched.replace(stderr.len()).saturating_sub(CLOCK_WARNING.len());
            let is_new = is_watching && stderr.get(start..).unwrap_or(stderr).contains_str(CLOCK_WARNING);
            self.has_read_the_clock.set(self.has_read_the_clock.get() || is_new);
            is_watching && self.has_read_the_clock.get()
        };
        let result = self.inner.run(&self.variant(action.iter().chain(&options)), &|running| {
            if (self.monitor)(running)?.is_break() || shows_clock(running.stderr()) {
                return Ok(ControlFlow::Break(()));
            }
            checkpoint(running)
        })?;
        if shows_clock(&result.stderr) { self.run(action, before_start, checkpoint) } else { Ok(result) }
    }

    /// Runs a pass that embeds its arguments, and so can take no further option. A run of the preprocessor then lists
    /// its headers and shows whether it reads the clock.
    pub fn run_unchanged(&self) -> Result<JobResult, Stop> {
        let result = self.inner.run(self.job, self.monitor)?;
        if result.succeeded() {
            self.run(&["-Eonly".into()], &|| {}, UNWATCHED)?.require_success()?;
        }
        Ok(result)
    }

    /// Whether the result depends on the time of the compile. This may be asked only after [`Self::run`].
    pub fn reads_the_clock(&self, includes: &IncludeSet) -> Result<bool, Stop> {
        let may_be_hidden = self.job.has_any(&["-w", "--warning-suppression-mappings=*"])
            || includes.may_have_pragma(&["-Wdate-time"]);
        if self.has_read_the_clock.get() || !may_be_hidden {
            return Ok(self.has_read_the_clock.get());
        }
        Ok(!self.inner.run(&self.variant(self.options.clock_test()), self.monitor)?.succeeded())
    }

    /// Runs the preprocessor only to list the headers. Only clang knows which of them count as system headers.
    pub fn list_includes(&self, with_system_headers: bool) -> Result<Vec<OsString>, Stop> {
        let job =
            self.variant(["-Eonly"].into_iter().chain(with_system_headers.then_some("-sys-header-deps")));
        self.inner.run(&job, self.monitor)?.require_success()?;
        self.listed()
    }

    /// The preprocessor's output, which is made once. It is `None` after an error, which the compile will report.
    pub fn preprocessed(&self) -> Result<Option<&Preprocessed>, Stop> {
        if self.preprocessed.get().is_none() {
            _ = self.preprocessed.set(self.preprocess()?);
        }
        Ok(self.preprocessed.get().and_then(Option::as_ref))
    }

    pub fn preprocess(&self) -> Result<Option<Preprocessed>, Stop> {
        let path = self.job.temporary(".i");
        let action = ["-E".into(), "-dD".into(), "-o".into(), path.clone().into()];
        let result = self.run(&action, &|| {}, UNWATCHED)?;
        if !result.succeeded() {
            return Ok(None);
        }
        let text = fs::read(&path)?;
        fs::remove_file(path)?;
        Ok(Some(Preprocessed { text, includes: self.listed()?, has_diagnostics: !result.stderr.is_empty() }))
    }
}
