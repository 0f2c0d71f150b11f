//! The jobs that clang's driver would run for a command.

mod driver_inputs;
mod linker_wrapper;
mod listing;
mod options;
mod pass_options;

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

pub use driver_inputs::driver_inputs;
pub use linker_wrapper::split;
pub use listing::labelled;
pub use options::matches;
pub use pass_options::PassOptions;

use super::{
    Stop,
    bytes::contains,
    counter::{self, Counter},
    process,
    request::{Request, is_special},
};
use crate::cmdline::args;

#[derive(Clone)]
pub enum Kind {
    /// `clang -cc1`: the compile of the source for the host or for one target.
    Pass(Box<PassOptions>),
    /// The link of one target's code object.
    Link,
    /// A bundler or packager, which is too quick to be worth an entry.
    Pack,
    /// The new driver's tool that links and bundles all targets.
    LinkerWrapper,
    /// Replaces the placeholder in a host object. It holds the pass to run if that cannot be done.
    Splice(Box<Job>),
}

#[derive(Clone)]
pub struct Job {
    pub kind: Kind,
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// The outputs of earlier jobs that it reads.
    pub inputs: Vec<PathBuf>,
    pub output: PathBuf,
}

pub struct Graph {
    /// In the driver's order. All write to the scratch directory, the last one in place of `output`.
    pub jobs: Vec<Job>,
    pub output: PathBuf,
    pub clang_major: u32,
    notes: Vec<u8>,
}

impl Graph {
    pub fn ask_driver(request: &Request, scratch: &Path) -> Result<Self, Stop> {
        let mut driver = request.plan.command_for(&request.plan.program);
        let text = process::run(driver.arg("-###").args(&request.plan.args).env("TMPDIR", scratch))?
            .diagnostics()?;
        let listing = listing::parse(&text).ok_or(counter::UNKNOWN_JOBS)?;
        // Before release 17, an error in the arguments leaves the status of -### at 0.
        if contains(&listing.notes, "error: ") {
            return Err(counter::TOOL_FAILED.into());
        }
        let mut jobs = Vec::new();
        for words in listing.commands {
            jobs.push(Job::new(words, &jobs, scratch)?);
        }
        if let Some(stdout) = &request.plan.stdout {
            redirect_depfiles(&mut jobs, stdout)?;
        }
        let (last, earlier) = jobs.split_last_mut().ok_or(counter::UNKNOWN_JOBS)?;
        if !earlier.iter().all(|job| job.output.starts_with(scratch)) {
            return Err(counter::UNKNOWN_JOBS.into());
        }
        let output = last.output.clone();
        last.redirect(scratch.join("output"));
        let graph =
            Self { jobs, output, clang_major: major(&listing.notes).unwrap_or(0), notes: listing.notes };
        graph.check(request)?;
        Ok(graph)
    }

    fn check(&self, request: &Request) -> Result<(), Counter> {
        let mut depfiles = self.passes().filter_map(|pass| pass.depfile.as_ref());
        // Clang's own ID is a hash of its arguments, -### among them.
        let has_own_id = self.passes().any(|pass| pass.has("-cuid="))
            && args::last_value(&request.args, &["-cuid="]).is_none();
        match () {
            _ if self.passes().next().is_none() => Err(counter::UNKNOWN_JOBS),
            _ if is_special(self.output.as_ref()) || depfiles.any(|depfile| is_special(&depfile.path)) => {
                Err(counter::SPECIAL_FILE)
            }
            _ if has_own_id => Err(counter::UNSTABLE_CUID),
            _ => Ok(()),
        }
    }

    pub fn passes(&self) -> impl DoubleEndedIterator<Item = &PassOptions> {
        self.jobs.iter().filter_map(Job::pass)
    }

    /// What the driver would have printed, such as that an argument is unused.
    pub fn warnings(&self) -> Vec<u8> {
        let lines = self.notes.split_inclusive(|byte| *byte == b'\n');
        lines
            .filter(|line| ["warning: ", "note: ", "remark: "].iter().any(|kind| contains(line, kind)))
            .collect::<Vec<_>>()
            .concat()
    }

    /// Whether the targets' code is linked here. With `-fgpu-rdc` the object holds their bitcode.
    pub fn links_targets(&self) -> bool {
        self.jobs.iter().any(|job| matches!(job.kind, Kind::Link) || job.makes_fatbin())
    }
}

/// Under Bazel every pass prints its rule, and the plan sends them all to one file.
fn redirect_depfiles(jobs: &mut [Job], stdout: &Path) -> Result<(), Counter> {
    for job in jobs {
        if let Kind::Pass(options) = &mut job.kind {
            options
                .depfile
                .as_mut()
                .filter(|depfile| depfile.path == "-")
                .ok_or(counter::SIDE_OUTPUT)?
                .path = stdout.into();
        }
    }
    Ok(())
}

fn major(notes: &[u8]) -> Option<u32> {
    String::from_utf8_lossy(notes).split_once("clang version ")?.1.split('.').next()?.parse().ok()
}

/// The part of a word before the temporary file that it names, if it names one.
pub fn before_temporary<'a>(word: &'a OsStr, scratch: &Path) -> Option<&'a OsStr> {
    let at = memchr::memmem::find(word.as_bytes(), scratch.as_os_str().as_bytes())?;
    Some(OsStr::from_bytes(&word.as_bytes()[..at]))
}

impl Job {
    fn new(words: Vec<OsString>, earlier: &[Job], scratch: &Path) -> Result<Self, Counter> {
        let (program, args) = words.split_first().ok_or(counter::UNKNOWN_JOBS)?;
        let program = PathBuf::from(program);
        let name = program.file_name().filter(|_| program.is_absolute()).unwrap_or_default().as_bytes();
        let (at, prefix) = output_word(args).ok_or(counter::UNKNOWN_JOBS)?;
        let output = OsStr::from_bytes(&args[at].as_bytes()[prefix.len()..]).into();
        let others =
            || args.iter().enumerate().filter(|(index, _)| *index != at).map(|(_, word)| word.as_os_str());
        let is = |names: &[&str]| names.iter().any(|known| name.starts_with(known.as_bytes()));
        let kind = if args[0] == "-cc1" && !name.is_empty() {
            Kind::Pass(Box::new(PassOptions::new(args, scratch)?))
        } else if is(&["lld", "ld.lld"]) {
            options::check_link(others(), scratch).map(|()| Kind::Link)?
        } else if is(&["clang-linker-wrapper"]) {
            options::check_link(others(), scratch).map(|()| Kind::LinkerWrapper)?
        } else if is(&["clang-offload-bundler", "clang-offload-packager", "llvm-offload-binary"]) {
            Kind::Pack
        } else {
            return Err(counter::UNKNOWN_JOBS);
        };
        let is_read = |path: &&PathBuf| others().any(|word| before_temporary(word, path).is_some());
        let inputs = earlier.iter().map(|job| &job.output).filter(is_read).cloned().collect();
        Ok(Self { kind, program, args: args.to_vec(), inputs, output })
    }

    pub fn pass(&self) -> Option<&PassOptions> {
        match &self.kind {
            Kind::Pass(options) => Some(options),
            _ => None,
        }
    }

    fn makes_fatbin(&self) -> bool {
        matches!(self.kind, Kind::LinkerWrapper) && self.args.iter().any(|word| word == "--emit-fatbin-only")
    }

    pub fn redirect(&mut self, output: PathBuf) {
        if let Some((at, prefix)) = output_word(&self.args) {
            self.args[at] = args::joined(prefix, &output);
        }
        self.output = output;
    }

    /// Makes the job read `new` where it read `old`.
    pub fn replace_input(&mut self, old: &Path, new: &Path) {
        let words = match &mut self.kind {
            Kind::Pass(options) => &mut options.args,
            _ => &mut self.args,
        };
        words.iter_mut().filter(|word| *word == old).for_each(|word| *word = new.into());
        self.inputs.retain(|input| input != old);
        self.inputs.push(new.to_owned());
    }

    /// The program and those that it may start.
    pub fn programs(&self) -> Vec<PathBuf> {
        let helpers: &[&str] = match self.kind {
            Kind::LinkerWrapper => &["clang", "ld.lld", "clang-offload-bundler", "llvm-objcopy"],
            // Bundling into a host object, as for -fgpu-rdc, is objcopy's work.
            Kind::Pack if !self.args.iter().any(|word| word == "-input=/dev/null") => &["llvm-objcopy"],
            _ => &[],
        };
        let linker = self.args.iter().find_map(|word| word.as_bytes().strip_prefix(b"--linker-path="));
        let named =
            linker.map(|path| OsStr::from_bytes(path).into()).into_iter().chain([self.program.clone()]);
        named.chain(helpers.iter().map(|name| self.program.with_file_name(name))).collect()
    }
}

/// Which word names the output, and what stands before the name in it.
fn output_word(args: &[OsString]) -> Option<(usize, &'static str)> {
    let joined = args.iter().position(|word| word.as_bytes().starts_with(b"-output="));
    let separate = args.iter().rposition(|word| word == "-o").map(|at| at + 1).filter(|at| *at < args.len());
    separate.map(|at| (at, "")).or(joined.map(|at| (at, "-output=")))
}
