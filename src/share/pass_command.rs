//! A GPU pass's arguments, sorted by whom they concern, and the other jobs that can be made of them.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use crate::jobs::{
    HEADER_TRACE_OPTION, Job,
    ir::{self, Stage},
    options::TEXT_OPTIONS,
};

/// The action of a pass that only has to show that its target has no GPU code.
pub const CHECK: &str = "-emit-llvm-only";
/// A check's output is named as that of its pass, with this added.
pub const CHECK_SUFFIX: &str = ".check";

#[derive(Clone, Default)]
pub struct PassCommand {
    /// The option that says what the pass produces. It is empty if the pass produces no code.
    pub action: OsString,
    /// What every target of a command gets, unless the user has given one its own options.
    pub common: Vec<OsString>,
    /// The features and the device libraries, as pairs of an option and its value.
    target: Vec<[OsString; 2]>,
    /// `-x LANGUAGE SOURCE`
    source: Vec<OsString>,
    /// Where the caller wants a list of the headers as they are entered, and the front end's IR.
    pub trace: Option<PathBuf>,
    pub ir_dir: Option<PathBuf>,
    pub embeds_bitcode: bool,
}

impl PassCommand {
    pub fn of(job: &Job) -> Self {
        let (mut command, mut rest) = (Self::default(), job.args.get(1..).unwrap_or_default());
        while let Some(word) = rest.first() {
            let value = rest.get(1).cloned().unwrap_or_default();
            let mut length = 2;
            match word.to_str().unwrap_or_default() {
                "-o" | "-dependency-file" => {}
                "-target-cpu" | "-target-feature" | "-mlink-builtin-bitcode" => {
                    command.target.push([word.clone(), value])
                }
                HEADER_TRACE_OPTION => command.trace = Some(value.into()),
                "-mllvm" if value == Stage::FrontEnd.option() || value == ir::USE_LISTS_OPTION => {}
                "-mllvm" if value.as_bytes().starts_with(ir::DIRECTORY_OPTION.as_bytes()) => {
                    command.ir_dir =
                        Some(OsStr::from_bytes(&value.as_bytes()[ir::DIRECTORY_OPTION.len()..]).into());
                }
                "-x" => {
                    length = 3;
                    command.source = rest.iter().take(length).cloned().collect();
                }
                option => {
                    length = 1;
                    match option {
                        "-emit-obj" | "-emit-llvm-bc" | CHECK => command.action = word.clone(),
                        ir::EMBEDDING_OPTION => command.embeds_bitcode = true,
                        _ if TEXT_OPTIONS.contains(&option) => {}
                        _ => command.common.push(word.clone()),
                    }
                }
            }
            rest = rest.get(length..).unwrap_or_default();
        }
        command
    }

    /// This command for the target of `other`.
    pub fn for_target_of(&self, other: &Self) -> Self {
        Self { target: other.target.clone(), ..self.clone() }
    }

    pub fn isa_library(&self) -> Option<&Path> {
        self.target.iter().map(|[_, value]| Path::new(value)).find(|value| is_isa_library(value))
    }

    /// Whether the two differ in nothing but the processor and its library.
    pub fn has_features_of(&self, other: &Self) -> bool {
        let is_own =
            |[option, value]: &&[OsString; 2]| option == "-target-cpu" || is_isa_library(value.as_ref());
        let [own, others] = [self, other].map(|command| command.target.iter().partition::<Vec<_>, _>(is_own));
        own.1 == others.1
            && own.0.len() == others.0.len()
            && own.0.len() == 1 + usize::from(self.isa_library().is_some())
    }

    /// The arguments that compile the source, with `first` before all options and `last` after them.
    pub fn over_source(&self, first: &[OsString], last: &[OsString]) -> Vec<OsString> {
        let words = [first, self.target.as_flattened(), &self.common, last, &self.source];
        ["-cc1".into()].into_iter().chain(words.concat()).collect()
    }

    /// The arguments that compile a file of IR, which has the headers' code and the libraries in it already.
    pub fn over_ir(&self, path: &Path, last: &[OsString]) -> Vec<OsString> {
        let mut args = self.without_inputs(last);
        args.extend(self.embeds_bitcode.then(|| ir::EMBEDDING_OPTION.into()));
        args.extend(["-x".into(), "ir".into(), path.into()]);
        args
    }

    pub fn over_nothing(&self, last: &[OsString]) -> Vec<OsString> {
        [self.without_inputs(last), ["-x", "hip", "/dev/null"].map(OsString::from).to_vec()].concat()
    }

    fn without_inputs(&self, last: &[OsString]) -> Vec<OsString> {
        let (mut args, all) = (Vec::new(), self.over_source(&[], last));
        let mut words = all[..all.len() - self.source.len()].iter();
        while let Some(word) = words.next() {
            match word.as_bytes() {
                b"-mlink-builtin-bitcode" | b"-mlink-bitcode-file" | b"-include" | b"-imacros" => {
                    _ = words.next()
                }
                _ => args.push(word.clone()),
            }
        }
        args
    }
}

fn is_isa_library(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().starts_with_str("oclc_isa_version_"))
}
