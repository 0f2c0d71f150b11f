//! One command of a compile, with all that is needed to run it anywhere.

use std::{
    ffi::{OsStr, OsString},
    fmt, fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{ir, stop::Bypass};
use crate::cmdline::{args, plan::Environment};

/// With this option a pass writes the name of each header to a file as it enters the header.
pub const HEADER_TRACE_OPTION: &str = "-header-include-file";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    /// `clang -cc1`, which compiles the source for the host or for one target.
    Pass,
    /// The link of one target's code object.
    Link,
    /// A quick tool that puts the results of other jobs into one file: a bundler, a packager or SPIR-V's translator.
    Bundle,
    /// The new offload driver's tool that links and bundles all targets.
    LinkerWrapper,
}

#[derive(Clone, Debug)]
pub struct Job {
    pub kind: JobKind,
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub env: Environment,
    /// The temporary files that the job reads. The source and its headers are not among them.
    pub inputs: Vec<PathBuf>,
    /// The file that `-o` names.
    pub output: PathBuf,
    /// A pass's second output: the list of the files that it has read.
    pub depfile: Option<PathBuf>,
    /// The GPU target that the job makes code for. It is `None` for the host, and for a job that serves all targets.
    pub target: Option<String>,
}

const KINDS: &[(&str, JobKind)] = &[
    ("lld", JobKind::Link),
    ("ld.lld", JobKind::Link),
    ("clang-linker-wrapper", JobKind::LinkerWrapper),
    ("clang-offload-bundler", JobKind::Bundle),
    ("clang-offload-packager", JobKind::Bundle),
    ("llvm-offload-binary", JobKind::Bundle),
    ("llvm-link", JobKind::Bundle),
    ("llvm-spirv", JobKind::Bundle),
    ("amd-llvm-spirv", JobKind::Bundle),
];

impl Job {
    /// Reads a command that a driver has listed after the `earlier` ones.
    pub fn from_listing(words: Vec<OsString>, env: &Environment, earlier: &[Job]) -> Result<Self, Bypass> {
        let (program, args) = words.split_first().ok_or(Bypass::UnknownJobs)?;
        let program = PathBuf::from(program);
        let name = program.file_name().filter(|_| program.is_absolute()).ok_or(Bypass::UnknownJobs)?;
        let (at, prefix) = output_word(args).ok_or(Bypass::UnknownJobs)?;
        let kind = if args[0] == "-cc1" {
            JobKind::Pass
        } else if args[0] == "--no-default-config" {
            // The linker wrapper links each target through a driver of its own.
            JobKind::Link
        } else {
            let known = KINDS.iter().find(|(known, _)| name.as_bytes().starts_with(known.as_bytes()));
            known.ok_or(Bypass::UnknownJobs)?.1
        };
        let is_read = |job: &&Job| args.iter().any(|word| before_path(word, &job.output).is_some());
        let makers: Vec<_> = earlier.iter().filter(is_read).collect();
        let mut job = Self {
            kind,
            program,
            args: args.to_vec(),
            env: env.clone(),
            inputs: makers.iter().map(|job| job.output.clone()).collect(),
            output: OsStr::from_bytes(&args[at].as_bytes()[prefix.len()..]).into(),
            depfile: None,
            target: None,
        };
        job.target = match kind {
            JobKind::Pass if job.has("-fcuda-is-device") => {
                // Clang 24 names the processor only within the triple, as in `amdgpu10.30-amd-amdhsa`.
                let name = job.value_after("-target-cpu").or(job.value_after("-triple"));
                name.map(|name| name.to_string_lossy().into_owned())
            }
            JobKind::Link => makers.first().and_then(|maker| maker.target.clone()),
            _ => None,
        };
        Ok(job)
    }

    /// Whether an argument matches `pattern`, which is a whole word or a prefix followed by `*`.
    pub fn has(&self, pattern: &str) -> bool {
        self.args.iter().any(|word| args::matches(word.as_bytes(), pattern))
    }

    pub fn has_any(&self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| self.has(pattern))
    }

    /// The word after the last `option`.
    pub fn value_after(&self, option: &str) -> Option<&OsStr> {
        self.args.windows(2).rfind(|pair| pair[0] == option).map(|pair| pair[1].as_os_str())
    }

    /// The target without its features.
    pub fn processor(&self) -> Option<&str> {
        self.target.as_deref()?.split(':').next()
    }

    /// A file of this job's own in the scratch directory.
    pub fn temporary(&self, suffix: &str) -> PathBuf {
        let mut path = self.output.clone().into_os_string();
        path.push(suffix);
        path.into()
    }

    /// The file of GPU code that the host's pass is given to embed.
    pub fn fatbin(&self) -> Option<&PathBuf> {
        // The second name is that of clang 24.
        let named =
            self.value_after("-fcuda-include-gpubinary").or(self.value_after("-foffload-include-binary"))?;
        self.inputs.iter().find(|input| *input == named)
    }

    /// The file in which a pass leaves its split debug information. It is the user's, and not a temporary one.
    pub fn split_debug_output(&self) -> Option<&Path> {
        self.value_after("-split-dwarf-output").filter(|_| !self.emits_bitcode()).map(Path::new)
    }

    /// Whether the output holds the pass's arguments, as SPIR-V does. No option may be added to such a pass.
    pub fn embeds_arguments(&self) -> bool {
        self.has_any(&["-fembed-bitcode=marker", "-fembed-bitcode=all"])
    }

    pub fn emits_bitcode(&self) -> bool {
        self.has_any(&["-emit-llvm-bc", "-flto*"])
    }

    /// Whether this is a linker wrapper whose output is the GPU code alone, for the host's pass to embed.
    pub fn makes_fatbin(&self) -> bool {
        self.kind == JobKind::LinkerWrapper && self.has("--emit-fatbin-only")
    }

    /// The files that a packager of the new offload driver packs, each with its target ID.
    pub fn images(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.args.iter().filter_map(|word| {
            let mut fields = word.as_bytes().strip_prefix(b"--image=file=")?.split_str(",");
            let file = Path::new(OsStr::from_bytes(fields.next()?));
            Some((file, fields.find_map(|field| field.strip_prefix(b"arch="))?.to_str().ok()?))
        })
    }

    /// Whether the job only preprocesses or bundles, and so takes little time and memory.
    pub fn is_light(&self) -> bool {
        self.kind == JobKind::Bundle || self.kind == JobKind::Pass && self.has_any(&["-E", "-Eonly"])
    }

    /// The directory into which a pass prints its IR.
    pub fn ir_dir(&self) -> Option<&Path> {
        let dir = self
            .args
            .iter()
            .rev()
            .find_map(|word| word.as_bytes().strip_prefix(ir::DIRECTORY_OPTION.as_bytes()));
        dir.map(|dir| Path::new(OsStr::from_bytes(dir)))
    }

    /// Whether the program does its work in further processes, which have to end when it does.
    pub fn starts_programs(&self) -> bool {
        self.kind != JobKind::Pass
    }

    /// Clang appends to its trace of headers and to printed IR, so these have to go before a pass starts again.
    pub fn remove_appended_files(&self) {
        // The user may have given these options too, for files that are not rocwrap's to remove.
        let is_own = |path: &&Path| self.output.parent().is_some_and(|scratch| path.starts_with(scratch));
        self.value_after(HEADER_TRACE_OPTION)
            .map(Path::new)
            .filter(is_own)
            .inspect(|trace| _ = fs::remove_file(trace));
        self.ir_dir().filter(is_own).inspect(|dir| _ = fs::remove_dir_all(dir));
    }

    /// Removes `-plugin FILE`. The driver gives lld the gold plugin if the host's linker is another one, and lld
    /// ignores it.
    pub fn remove_gold_plugin(&mut self) {
        if let Some(at) = self.args.windows(2).position(|pair| pair[0] == "-plugin") {
            self.args.drain(at..at + 2);
        }
    }

    pub fn set_output(&mut self, output: PathBuf) {
        if let Some((at, prefix)) = output_word(&self.args) {
            self.args[at] = args::joined(prefix, &output);
        }
        self.output = output;
    }

    /// Makes the job read `new` where it read `old`.
    pub fn replace_input(&mut self, old: &Path, new: &Path) {
        self.args.iter_mut().filter(|word| *word == old).for_each(|word| *word = new.into());
        self.inputs.retain(|input| input != old);
        self.inputs.push(new.to_owned());
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, &self.target) {
            (JobKind::Pass, Some(target)) => write!(f, "the pass for {target}"),
            (JobKind::Pass, None) => write!(f, "the pass for the host"),
            (_, Some(target)) => write!(f, "the link for {target}"),
            (_, None) => self.program.file_name().unwrap_or_default().display().fmt(f),
        }
    }
}

/// The part of `word` that stands before `path`, if the word holds that path or one below it.
pub fn before_path<'a>(word: &'a OsStr, path: &Path) -> Option<&'a OsStr> {
    let at = word.as_bytes().find(path.as_os_str().as_bytes())?;
    Some(OsStr::from_bytes(&word.as_bytes()[..at]))
}

/// The word without the name of a file in `scratch`, which differs from one run to the next.
pub fn without_temporary<'a>(word: &'a OsStr, scratch: &Path) -> &'a OsStr {
    before_path(word, scratch).unwrap_or(word)
}

/// The index of the word that names the output, and what stands before the name in that word.
fn output_word(args: &[OsString]) -> Option<(usize, &'static str)> {
    let joined = args.iter().position(|word| word.as_bytes().starts_with(b"-output="));
    let separate = args.iter().rposition(|word| word == "-o").map(|at| at + 1).filter(|at| *at < args.len());
    separate.map(|at| (at, "")).or(joined.map(|at| (at, "-output=")))
}
