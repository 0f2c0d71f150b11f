//! Runs clang for a pass: to list its inputs, to preprocess it, or to compile it.

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::PathBuf,
    process::Command,
};

use super::{DEBUG_OPTIONS, Pass, history::Record, inputs::Inputs, ir, replay, text};
use crate::cache::{
    Stop,
    bytes::contains,
    counter::{self, Counter},
    depfile, diagnostics,
    key::{self, Digest},
    process,
    session::Outcome,
};

pub struct Preprocessed {
    pub inputs: Vec<OsString>,
    /// `None` if there were diagnostics, or an input has changed.
    pub key: Option<Digest>,
}

/// An output that is in place, and how it was come by.
pub struct Made {
    pub tier: Counter,
    pub stderr: Vec<u8>,
    pub inputs: Vec<OsString>,
    pub ir_key: Option<Digest>,
    pub trace: Option<Digest>,
}

impl Pass<'_> {
    fn temporary(&self, suffix: &str) -> PathBuf {
        let mut path = self.job.output.clone().into_os_string();
        path.push(suffix);
        path.into()
    }

    /// The pass with another action. It lists the inputs, but for system headers, for `listed_inputs`.
    fn command(&self, action: impl AsRef<OsStr>) -> Command {
        let mut command = self.session.command(&self.job.program);
        command.args(&self.options.args).args(&self.options.epoch).arg(action).arg("-fcolor-diagnostics");
        command.args(["-MT", "inputs", "-dependency-file"]).arg(self.temporary(".d"));
        command
    }

    fn listed_inputs(&self) -> Result<Vec<OsString>, Stop> {
        Ok(depfile::parse(&fs::read(self.temporary(".d"))?))
    }

    /// Only clang knows which headers count as the system's.
    pub(super) fn list_inputs(&self, options: &[&str]) -> Result<Vec<OsString>, Stop> {
        process::run(self.command("-Eonly").args(options))?.diagnostics()?;
        self.listed_inputs()
    }

    /// `None` after an error, which the compile will report.
    pub(super) fn preprocess(&self) -> Result<Option<Preprocessed>, Stop> {
        let path = self.temporary(".i");
        let output = process::run(self.command("-E").args(["-dD", "-sys-header-deps", "-o"]).arg(&path))?;
        if !output.succeeded() {
            return Ok(None);
        }
        let (paths, text) = (self.listed_inputs()?, fs::read(&path)?);
        fs::remove_file(path)?;
        let inputs =
            Inputs::read(&paths, self.options, &self.session.observer).filter(|_| output.stderr.is_empty());
        let key = inputs
            .map(|inputs| inputs.add_to(self.key.clone().bytes(text::digest(&text)), self.exact).finish());
        Ok(Some(Preprocessed { inputs: paths, key }))
    }

    /// With debug information, almost any edit changes the IR.
    fn can_dump_ir(&self) -> bool {
        self.session.clang_major >= ir::FIRST_CLANG && !self.options.has_any(DEBUG_OPTIONS)
    }

    /// With `may_end_early`, ends the compile after the front end if the rest is in the cache.
    pub(super) fn compile(
        &self,
        may_end_early: bool,
        preprocessed: Option<&Preprocessed>,
        earlier: &[&Record],
    ) -> Result<Made, Stop> {
        let mut dump = (may_end_early && self.can_dump_ir())
            .then(|| ir::Dump::new(self.temporary(".ir"), self.key.clone(), self.keeps_offsets));
        let mut command = self.command(&self.options.action);
        command.args(["-sys-header-deps", "-o"]).arg(&self.job.output);
        if let Some(dump) = &dump {
            command.args(dump.options());
            command.args(["-fshow-skipped-includes", "-header-include-file"]).arg(self.temporary(".trace"));
        }
        let mut found = None;
        let output = process::watch(&mut command, |stderr| {
            found = dump.as_mut().and_then(ir::Dump::poll).and_then(|key| self.find_by_ir(&key, stderr));
            found.is_some()
        })?;
        let trace = dump
            .as_ref()
            .and_then(|_| fs::read(self.temporary(".trace")).ok())
            .map(|trace| key::digest(&trace));
        if let Some((outcome, rest)) = found {
            // Another process may just have evicted the output.
            if self.session.restore(self.job, &outcome).is_none() {
                return self.compile(false, preprocessed, earlier);
            }
            // A compile lists its inputs last, and this one has not come so far.
            let known = preprocessed.map(|text| &text.inputs).or_else(|| {
                Some(
                    &self
                        .find_footprint(earlier, |footprint, now| footprint.has_route_of(now, trace))?
                        .inputs,
                )
            });
            let inputs = match known {
                Some(inputs) => inputs.clone(),
                None => self.list_inputs(&["-sys-header-deps"])?,
            };
            return Ok(Made {
                tier: counter::PASS_IR,
                stderr: [output.stderr, rest].concat(),
                inputs,
                ir_key: None,
                trace,
            });
        }
        let names_temporary =
            memchr::memmem::find(&output.stderr, self.session.scratch().as_os_str().as_encoded_bytes())
                .is_some();
        let counts_errors = diagnostics::summary(&output.stderr).is_some_and(|line| contains(line, " error"));
        if let Some(status) =
            output.status.filter(|status| status.code() == Some(1) && counts_errors && !names_temporary)
        {
            return Err(Stop::Failed { status, stderr: output.stderr });
        }
        let stderr = output.diagnostics()?;
        Ok(Made {
            tier: counter::PASS_COMPILED,
            stderr,
            inputs: self.listed_inputs()?,
            ir_key: dump.and_then(ir::Dump::finish),
            trace,
        })
    }

    /// Returns the outcome, and the diagnostics that follow `stderr`.
    fn find_by_ir(&self, key: &Digest, stderr: &[u8]) -> Option<(Outcome, Vec<u8>)> {
        let ((outcome, quoted), _) = self.session.store.get::<(Outcome, _)>(key)?;
        replay::remainder(stderr, &outcome.stderr, quoted).map(|rest| (outcome, rest))
    }
}
