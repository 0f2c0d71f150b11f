//! A command that may be run as jobs, as far as that can be told without asking the compiler.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::Read,
    os::unix::ffi::OsStrExt,
    path::Path,
};

use super::{local::LocalExecutor, stop::Bypass};
use crate::{
    cmdline::{
        args::{self, Arg},
        invocation::{Invocation, Language, Mode},
        plan::{Environment, Plan},
    },
    sys::host::Host,
};

/// Variables that LLVM's tools read themselves. What the driver reads shows in its jobs' arguments.
pub const TOOL_VARIABLES: &[&str] = &["LLVM_OVERRIDE_*", "LLD_*", "OFFLOAD_BUNDLER_*", "COMPRESSED_BUNDLE_*"];

/// These make the driver, or a tool, write a log of its commands.
const LOGGING_VARIABLES: &[&str] = &[
    "CC_PRINT_*",
    "CC_LOG_*",
    "CCC_OVERRIDE_OPTIONS",
    "LLD_REPRODUCE",
    "OFFLOAD_BUNDLER_VERBOSE",
    "FORCE_CLANG_DIAGNOSTICS_CRASH",
];

/// Options that the driver acts on by itself, so that running its jobs would not do all that they ask.
const DRIVER_OPTIONS: &[(&[&str], Bypass)] = &[
    (
        &["-v", "--verbose", "-###", "-ccc-print-*", "--print-rocm-search-dirs", "-time", "-fdriver-only"],
        Bypass::Verbose,
    ),
    (
        &[
            "-MJ*",
            "-gen-cdb-fragment-path",
            "-fproc-stat-report*",
            "-save-temps*",
            "--save-temps*",
            "-gen-reproducer*",
        ],
        Bypass::SideOutput,
    ),
    (&["-working-directory*", "-vfsoverlay*", "--vfsoverlay*"], Bypass::HiddenInput),
];

/// Clang frees little and grows its heap in small steps. These settings take several percent off a compile.
const MALLOC_TUNING: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456:glibc.malloc.tcache_count=4000";

pub struct Compile<'a> {
    pub plan: &'a Plan,
    pub host: &'a Host,
    pub args: Vec<Arg>,
    pub invocation: Invocation,
    /// The executor for the processes that the command needs on this machine.
    pub local: LocalExecutor<'a>,
}

impl<'a> Compile<'a> {
    pub fn new(plan: &'a Plan, host: &'a Host) -> Self {
        let args = args::parse(&plan.args);
        Self { plan, host, invocation: Invocation::of(&args), args, local: LocalExecutor::default() }
    }

    /// Returns the command for another plan, with the same environment and the same limit of memory.
    pub fn with_plan(&self, plan: &'a Plan) -> Self {
        Self { local: self.local, ..Self::new(plan, self.host) }
    }

    /// The file that a person would name the command by: its first source, or else its output.
    pub fn subject(&self) -> &Path {
        let source = self.invocation.inputs.iter().find(|input| input.language != Language::Binary);
        let path = source.map(|input| &input.path).or(self.invocation.output.as_ref());
        path.map_or(Path::new("a.out"), Path::new)
    }

    pub fn has_device_passes(&self) -> bool {
        self.invocation.compiles(Language::Hip) && !self.invocation.host_only
    }

    /// Succeeds for a command that makes one object from one HIP source, and asks nothing of the driver itself.
    pub fn check_splittable(&self) -> Result<(), Bypass> {
        let invocation = &self.invocation;
        match &invocation.inputs[..] {
            _ if !self.plan.launcher.is_empty() => Err(Bypass::Launcher),
            _ if invocation.mode != Mode::Compile => Err(Bypass::NotACompile),
            _ if !invocation.compiles(Language::Hip) => Err(Bypass::NotHip),
            [_, _, ..] => Err(Bypass::SeveralSources),
            _ => self.check_driver_is_idle(),
        }
    }

    /// Succeeds for a command whose files are regular ones, and which asks nothing of the driver but to run its jobs.
    pub fn check_driver_is_idle(&self) -> Result<(), Bypass> {
        let mut files = self.invocation.inputs.iter().map(|input| &input.path).chain(&self.invocation.output);
        let refusal = match () {
            _ if !self.plan.launcher.is_empty() => Some(Bypass::Launcher),
            _ if files.any(|path| is_special(path)) => Some(Bypass::SpecialFile),
            _ if !self.variables(LOGGING_VARIABLES).is_empty() => Some(Bypass::Verbose),
            _ => DRIVER_OPTIONS
                .iter()
                .find(|(options, _)| self.args.iter().any(|arg| arg.matches_any(options)))
                .map(|(_, reason)| *reason),
        };
        refusal.map_or(Ok(()), Err)
    }

    /// How many times the command names a GPU target.
    pub fn target_count(&self) -> usize {
        let lists = self.args.iter().filter_map(|arg| arg.value_of(&["--offload-arch"]));
        lists.map(|list| list.as_bytes().split(|byte| *byte == b',').count()).sum()
    }

    /// A variable as the compiler will see it.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        match self.plan.env.iter().rfind(|(changed, _)| *changed == name) {
            Some((_, value)) => value.as_deref(),
            None => self.host.env.get(OsStr::new(name)).map(OsString::as_os_str),
        }
    }

    /// `NAME=VALUE` for each variable that matches a name, or a prefix followed by `*`.
    pub fn variables(&self, patterns: &[&str]) -> Vec<OsString> {
        let matches = |name: &&str| patterns.iter().any(|pattern| args::matches(name.as_bytes(), pattern));
        let inherited = self.host.env.keys().filter_map(|name| name.to_str());
        inherited
            .chain(self.plan.env.iter().map(|(name, _)| *name))
            .filter(matches)
            .filter_map(|name| Some(args::joined(&format!("{name}="), self.variable(name)?)))
            .collect()
    }

    /// The environment of a job whose temporary files go to `scratch`.
    pub fn environment(&self, scratch: &Path) -> Environment {
        let mut env = self.plan.env.clone();
        env.push(("TMPDIR", Some(scratch.into())));
        // A run that only rocwrap has asked for must not show in the user's logs.
        env.extend(["CC_PRINT_OPTIONS", "CC_PRINT_HEADERS", "CC_LOG_DIAGNOSTICS"].map(|name| (name, None)));
        if self.variable("GLIBC_TUNABLES").is_none() {
            env.push(("GLIBC_TUNABLES", Some(MALLOC_TUNING.into())));
        }
        env
    }
}

/// Whether a path names something that a rename must not replace, or that can be read only once.
pub fn is_special(path: &OsStr) -> bool {
    let streams = ["/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/fd", "/proc/self/fd"];
    path.as_bytes() == b"-"
        || streams.iter().any(|stream| Path::new(path).starts_with(stream))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// Fails for a script. It may do anything before and after it runs the real program, so the jobs that it lists need not
/// be all that it does.
pub fn check_not_a_script(program: &Path) -> Result<(), Bypass> {
    if is_elf(program) { Ok(()) } else { Err(Bypass::Script) }
}

pub fn is_elf(path: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == object::elf::ELFMAG
}
