//! The options of `clang -cc1` that rocwrap has to change to run a pass by itself.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{
    depfile::{self, Depfile},
    job::Job,
    stop::Bypass,
};

const ACTIONS: &[&str] = &[
    "-emit-obj",
    "-emit-llvm-bc",
    "-emit-llvm",
    "-emit-pch",
    "-emit-module-interface",
    "-S",
    "-E",
    "-Eonly",
    "-fsyntax-only",
];

/// A pass's arguments, with those about the dependency file set apart.
#[derive(Clone)]
pub struct PassArgs {
    /// All the other arguments, which end in `-x LANGUAGE SOURCE`.
    others: Vec<OsString>,
    /// The driver gives a dependency file to the host's pass alone, which is why clang lists no header that only GPU
    /// code reads.
    pub depfile: Option<Depfile>,
}

impl PassArgs {
    /// Returns `None` unless `args` are those of a pass over a HIP source.
    pub fn parse(args: &[OsString]) -> Option<Self> {
        let [first, .., language, source] = args else { return None };
        (first == "-cc1" && (language == "hip" || language == "hip-header")).then_some(())?;
        let (mut others, mut depfile) = (Vec::new(), Depfile { source: source.into(), ..Depfile::default() });
        let mut words = args.iter();
        while let Some(word) = words.next() {
            match word.as_bytes() {
                b"-dependency-file" => depfile.path = words.next()?.into(),
                b"-MT" => depfile.targets.push(words.next()?.clone()),
                b"-MP" => depfile.has_phony_rules = true,
                b"-sys-header-deps" => depfile.lists_system_headers = true,
                b"-dwarf-debug-flags" | b"-record-command-line" => {
                    // The recorded command line is that of the listing, and has its `-###`.
                    let line = words.next()?.as_bytes().replacen(" -###", "", 1);
                    others.extend([word.clone(), OsString::from_vec(line)]);
                }
                option => match option.strip_prefix(b"-fdepfile-entry=") {
                    Some(entry) => depfile.entries.push(OsStr::from_bytes(entry).into()),
                    None => others.push(word.clone()),
                },
            }
        }
        Some(Self { others, depfile: Some(depfile).filter(|depfile| depfile.path != PathBuf::new()) })
    }

    pub fn is_for_device_over(&self, source: &Path) -> bool {
        self.others.last().is_some_and(|last| last == source)
            && self.others.iter().any(|word| word == "-fcuda-is-device")
    }

    /// Makes `job` run this pass with `options` added. If the user wants a dependency file, the job lists what it
    /// reads in a file of its own.
    pub fn apply_to(mut self, job: &mut Job, options: &[&str], wanted: Option<&Depfile>) {
        let mut added: Vec<OsString> = options.iter().map(Into::into).collect();
        if let Some(wanted) = wanted {
            let list = job.temporary(".d");
            added.extend(wanted.lists_system_headers.then(|| "-sys-header-deps".into()));
            added.extend(depfile::list_options(&list));
            job.depfile = Some(list);
        }
        // No option may be added to a pass that embeds its arguments. The cache lists its headers with a run of the
        // preprocessor.
        if !job.embeds_arguments() {
            let source_at = self.others.len() - 3;
            self.others.splice(source_at..source_at, added);
            job.args = self.others;
        }
    }

    /// Leaves out what the pass would produce, so that another action can take its place.
    pub fn without_action(mut self) -> Self {
        self.others.retain(|word| !ACTIONS.iter().any(|action| word == action));
        if let Some(at) = self.others.iter().rposition(|word| word == "-o") {
            self.others.drain(at..at + 2);
        }
        self
    }
}

/// Succeeds for a pass that makes an object or bitcode, and whose other outputs do not depend on where that file goes.
pub fn check_splittable(job: &Job) -> Result<(), Bypass> {
    match () {
        _ if !job.has_any(&["-emit-obj", "-emit-llvm-bc"]) => Err(Bypass::NotACompile),
        // Without a value, -ftime-trace names its report after the output.
        _ if job.has_any(&["-ftime-trace", "-save-temps*", "-MV", "-MG", "-verify*"]) => {
            Err(Bypass::SideOutput)
        }
        _ if job.embeds_arguments() && (job.target.is_none() || job.has("-dependency-file")) => {
            Err(Bypass::SideOutput)
        }
        _ if job.has("-v") => Err(Bypass::Verbose),
        _ if job.has("-working-directory*") => Err(Bypass::HiddenInput),
        _ => Ok(()),
    }
}
