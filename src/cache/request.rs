//! A command that the cache may serve, as far as that can be told without asking the compiler.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::{BufRead, BufReader},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use super::{
    counter::{self, Counter},
    jobs,
    key::{Digest, Key},
};
use crate::{
    cmdline::{
        args::{self, Arg},
        invocation::{Invocation, Language, Mode},
        plan::Plan,
    },
    sys::host::{Host, file_id},
};

/// Variables that LLVM's tools read themselves. What the driver reads shows in its jobs' arguments.
pub const TOOL_VARIABLES: &[&str] = &["LLVM_OVERRIDE_*", "LLD_*", "OFFLOAD_BUNDLER_*", "COMPRESSED_BUNDLE_*"];
const DRIVER_VARIABLES: &[&str] = &[
    "PATH",
    "HOME",
    "LD_*",
    "COMPILER_PATH",
    "LIBRARY_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "OBJC*",
    "CLANG_*",
    "CCC_*",
    "RC_DEBUG_*",
    "LLVM_*",
    "ROCM_PATH",
    "HIP_PATH",
    "HIP_DEVICE_LIB_PATH",
    "AMDGPU_DEVICE_*",
    "CUDA_PATH",
];
const LOGGING_VARIABLES: &[&str] = &[
    "CC_PRINT_*",
    "CC_LOG_*",
    "CCC_OVERRIDE_OPTIONS",
    "LLD_REPRODUCE",
    "OFFLOAD_BUNDLER_VERBOSE",
    "FORCE_CLANG_DIAGNOSTICS_CRASH",
];

/// Options that the driver acts on by itself, so that its jobs would not show them.
const REFUSED: &[(&[&str], Counter)] = &[
    (
        &["-v", "--verbose", "-###", "-ccc-print-*", "--print-rocm-search-dirs", "-time", "-fdriver-only"],
        counter::VERBOSE,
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
        counter::SIDE_OUTPUT,
    ),
    (&["-working-directory*", "-vfsoverlay*", "--vfsoverlay*"], counter::HIDDEN_INPUT),
];

pub struct Request<'a> {
    pub plan: &'a Plan,
    pub host: &'a Host,
    pub args: Vec<Arg>,
}

/// Whether a path names something that a rename must not replace, or that can be read only once.
pub fn is_special(path: &OsStr) -> bool {
    path == "-"
        || ["/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/fd", "/proc/self/fd"]
            .iter()
            .any(|dir| Path::new(path).starts_with(dir))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

impl<'a> Request<'a> {
    pub fn new(plan: &'a Plan, host: &'a Host) -> Result<Self, Counter> {
        let request = Self { plan, host, args: args::parse(&plan.args) };
        let invocation = Invocation::of(&request.args);
        let refusal = match &invocation.inputs[..] {
            _ if invocation.mode != Mode::Compile => Some(counter::NOT_A_COMPILE),
            _ if !invocation.compiles(Language::Hip) => Some(counter::NOT_HIP),
            [_, _, ..] => Some(counter::SEVERAL_SOURCES),
            [input] if is_special(&input.path) || invocation.output.as_deref().is_some_and(is_special) => {
                Some(counter::SPECIAL_FILE)
            }
            _ if !request.variables(LOGGING_VARIABLES).is_empty() => Some(counter::VERBOSE),
            _ => REFUSED
                .iter()
                .find(|(flags, _)| request.args.iter().any(|arg| arg.matches_any(flags)))
                .map(|(_, why)| *why),
        };
        refusal.map_or(Ok(request), Err)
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
        let matches = |name: &&str| jobs::matches(name.as_bytes(), patterns);
        let names = self
            .host
            .env
            .keys()
            .filter_map(|name| name.to_str())
            .chain(self.plan.env.iter().map(|(name, _)| *name));
        names
            .filter(matches)
            .filter_map(|name| Some(args::joined(&format!("{name}="), self.variable(name)?)))
            .collect()
    }

    /// The working directory by the name that clang gives it. Bazel's is `/proc/self/cwd` in every sandbox.
    pub fn directory(&self) -> &Path {
        let shows_real_paths = args::has(&self.args, &["-fdiagnostics-absolute-paths"]);
        let stated =
            self.variable("PWD").map(Path::new).filter(|path| path.is_absolute() && !shows_real_paths);
        stated
            .filter(|path| *path == self.host.cwd || file_id(path) == file_id("."))
            .unwrap_or(&self.host.cwd)
    }

    /// The key of the whole command.
    pub fn key(&self) -> Digest {
        let is_native = self.plan.args.iter().any(|word| word.as_bytes().ends_with(b"=native"));
        Key::new("command")
            .word(&self.plan.program)
            .words(&self.plan.args)
            .words(&self.plan.stdout)
            .word(self.directory())
            .words(self.variables(DRIVER_VARIABLES))
            .words(self.variables(TOOL_VARIABLES))
            .words(if is_native { processor() } else { Vec::new() })
            .finish()
    }
}

/// What `-march=native` goes by, for a cache folder that several machines mount.
fn processor() -> Vec<String> {
    let lines = File::open("/proc/cpuinfo")
        .into_iter()
        .flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    let fields = ["vendor_id", "cpu family", "model", "stepping", "flags", "Features", "CPU ", "cpu\t"];
    lines
        .take_while(|line| !line.is_empty())
        .filter(|line| fields.iter().any(|field| line.starts_with(field)))
        .collect()
}
