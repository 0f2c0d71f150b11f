//! Runs a pass from IR, so that its front end, or its optimiser too, need not run.
//!
//! Such a compile has lost three things. It cannot point a warning at the source, so it counts only if it prints
//! nothing. It ignores the language's options, of which a few reach the back end. And it gives new symbols other
//! numbers.

use std::{fs, path::Path, sync::Arc};

use super::{ir, isa_version, kinship::Kinship, outcome::Outcome, request::Request, state::FinishedPass};
use crate::{
    jobs::{
        Job, JobResult, Stop,
        diagnostics::without_summary,
        ir::{IrSummary, Stage, printing_options},
    },
    objfile::retarget,
};

const NOT_FROM_IR: &[&str] = &[
    "-ffp-contract=fast",
    "-cl-*",
    "-mthread-model",
    "-mlink-builtin-bitcode-postopt",
    "-fsanitize*",
    "-fprofile*",
    "--hipstdpar*",
    "-R*",
];

/// What a pass starts from.
pub struct Start<'a> {
    pub stage: Stage,
    /// The IR, already rewritten for the pass's processor.
    pub text: Vec<u8>,
    /// The diagnostics up to that stage.
    pub stderr: Vec<u8>,
    pub summary: &'a IrSummary,
}

impl Request<'_> {
    /// Whether a compile from the IR of this stage can stand for the pass.
    pub fn can_resume(&self, stage: Stage) -> Result<bool, Stop> {
        let state = self.state;
        let has_failed = || state.failed_resumes.all().into_iter().any(|pass| self.is_relative(pass));
        let obstacle = match stage {
            // The bitcode that is written from IR holds the same module, but not the same bits.
            _ if self.job.has_any(NOT_FROM_IR) || state.graph.delivers_bitcode(self.job) => Outcome::Options,
            Stage::FrontEnd if has_failed() => Outcome::Warnings,
            _ => match self.reading(self.index)? {
                None => Outcome::Source,
                Some(reading) if reading.text.may_show_back_end_warning => Outcome::Warnings,
                // A run from IR would print a warning that a pragma hides, and its work would be lost. Nearly all such
                // warnings come from the optimiser.
                Some(reading) if reading.text.may_hide_back_end_warning && stage == Stage::FrontEnd => {
                    Outcome::Warnings
                }
                Some(_) => return Ok(true),
            },
        };
        Ok(self.refuse(obstacle).unwrap_or(false))
    }

    fn is_relative(&self, pass: usize) -> bool {
        self.state.release.kinship(self.pass().processor, self.state.passes[pass].processor) > Kinship::None
    }

    /// Whether a later pass could start from this one's optimised IR. A pass that emits bitcode need not print it,
    /// since the bitcode is that IR.
    pub fn should_print_optimised(&self) -> bool {
        self.state.release.prints_use_lists()
            && !self.job.emits_bitcode()
            && self
                .later_kinships()
                .any(|kinship| matches!(kinship, Kinship::BoundedOptimiser | Kinship::Optimiser))
    }

    /// Keeps a result for later passes, with what its run has printed into `dir`.
    pub fn finish(&self, result: JobResult, output: Vec<u8>, dir: &Path) -> JobResult {
        let optimised = Stage::Optimised.file_in(dir).map(|file| file.path());
        self.state.finished.add(Arc::new(FinishedPass {
            origin: self.origin(),
            output,
            result: result.clone(),
            optimised,
        }));
        result
    }

    /// The IR in another pass's file, as it is for this pass's processor.
    pub fn retargeted(&self, path: &Path) -> Result<Option<Vec<u8>>, Stop> {
        let Ok(version) = self.pass().isa_version() else { return Ok(self.refuse(Outcome::Options)) };
        let text = fs::read(path)?;
        if version.is_some() && isa_version::is_the_sources_own(&text) {
            return Ok(self.refuse(Outcome::Processor));
        }
        Ok(Some(ir::retarget(&text, self.pass().processor, version)))
    }

    /// Runs the pass from IR. Returns `None` if the result cannot stand for the pass's own.
    pub fn resume(&self, start: Start) -> Result<Option<JobResult>, Stop> {
        let (input, dir) = (self.job.temporary(".resumed.ll"), self.job.temporary(".resumed"));
        fs::write(&input, &start.text)?;
        self.write_lists()?;
        // The front end has warned of unknown options already.
        let mut options =
            vec![self.command.action.clone(), "-Wno-unknown-warning-option".into(), "-o".into()];
        options.push(self.job.output.clone().into());
        if start.stage == Stage::Optimised {
            options.push("-disable-llvm-passes".into());
        } else if self.should_print_optimised() {
            options.extend(printing_options(&[Stage::Optimised], &dir, true));
        }
        let args = self.command.over_ir(&input, &options);
        let job = Job { args, inputs: vec![input.clone()], depfile: None, ..self.job.clone() };
        let result = self.run_helper(&job, without_summary(&start.stderr), |stderr| !stderr.is_empty())?;
        fs::remove_file(input)?;
        if result.status.is_none() && result.stderr.is_empty() {
            return Ok(Some(JobResult { stderr: without_summary(&start.stderr).to_vec(), ..result }));
        }
        let output =
            if result.succeeded() && result.stderr.is_empty() { Some(fs::read(&job.output)?) } else { None };
        let is_exact = |output: &[u8]| {
            retarget::names(output).is_some_and(|names| ir::has_every_numbered_name(&start.text, &names))
        };
        let obstacle = match output {
            Some(output) if is_exact(&output) => {
                let result = JobResult { stderr: start.stderr, ir: Some(start.summary.clone()), ..result };
                return Ok(Some(self.finish(result, output, &dir)));
            }
            Some(_) => Outcome::Output,
            None => Outcome::Warnings,
        };
        self.state.failed_resumes.add(self.index);
        Ok(self.refuse(obstacle))
    }
}
