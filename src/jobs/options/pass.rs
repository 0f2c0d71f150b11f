//! Which files the arguments of a pass make it read and write.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::unknown::{check_for_file, check_llvm, matches};
use crate::jobs::{
    Bypass, HEADER_TRACE_OPTION, Job, before_path, colour,
    ir::{self, Stage},
};

/// What an argument is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Source,
    /// A name for an output, which the cache chooses anew for each of its runs.
    Output,
    /// The time for `__DATE__` and its kin. It affects nothing else, and Arch's build tools set a new one for each
    /// build.
    Epoch,
    UserDir,
    SystemDir,
    /// A system directory of the compiler, of the C++ library or of HIP.
    ToolchainDir,
    ResourceDir,
    ForcedHeader,
    Macro,
    NoMacro,
    /// `OLD=NEW`, for the paths that `__FILE__` gives or for those in debug information.
    MacroMap,
    DebugMap,
    /// What stands for the working directory in debug information or in a coverage map.
    DebugDir,
    CoverageDir,
    UnitId,
    /// A file that is read whole, and not by the preprocessor.
    Data,
    Llvm,
    /// A value that may look like a path but is never opened.
    Text,
}

/// Options with a value. It is the next word, or the rest of the word after a name that ends in `*`.
const VALUED: &[(Role, &[&str])] = &[
    (Role::Output, &["-o", "-dependency-file", "-MT"]),
    (Role::Epoch, &["-source-date-epoch"]),
    (Role::UserDir, &["-I*", "-iquote*"]),
    (Role::SystemDir, &["-isystem*", "-c-isystem", "-cxx-isystem", "-objc-isystem", "-objcxx-isystem"]),
    (Role::ToolchainDir, &["-idirafter*", "-internal-isystem", "-internal-externc-isystem"]),
    (Role::ResourceDir, &["-resource-dir"]),
    (Role::ForcedHeader, &["-include", "-imacros"]),
    (Role::Macro, &["-D*"]),
    (Role::NoMacro, &["-U*"]),
    (Role::MacroMap, &["-fmacro-prefix-map=*"]),
    (Role::DebugMap, &["-fdebug-prefix-map=*"]),
    (Role::DebugDir, &["-fdebug-compilation-dir=*"]),
    (Role::CoverageDir, &["-fcoverage-compilation-dir=*", "-fcoverage-prefix-map=*"]),
    (Role::UnitId, &["-cuid=*"]),
    (
        Role::Data,
        &[
            "-mlink-builtin-bitcode",
            "-mlink-bitcode-file",
            "-fsanitize-ignorelist=*",
            "-fsanitize-system-ignorelist=*",
            "-fsanitize-coverage-allowlist=*",
            "-fsanitize-coverage-ignorelist=*",
            "-fprofile-instrument-use-path=*",
            "-fprofile-sample-use=*",
            "-fprofile-list=*",
            "--warning-suppression-mappings=*",
        ],
    ),
    (Role::Llvm, &["-mllvm"]),
    (
        Role::Text,
        &[
            "-dwarf-debug-flags",
            "-record-command-line",
            "-x",
            "-main-file-name",
            "-isysroot",
            "-dumpdir",
            "-split-dwarf-file",
            "-split-dwarf-output",
            "-fprofile-instrument-path=*",
            "--system-header-prefix=*",
            "--no-system-header-prefix=*",
            "-mrelocation-model",
            "-target-cpu",
            "-tune-cpu",
            "-pic-level",
            "-stack-protector",
            "-ferror-limit",
            "-fvisibility",
            "-fvisibility=*",
        ],
    ),
];

/// A compile ignores these options, and with them `-E` would not print the text that is compiled.
pub const TEXT_OPTIONS: &[&str] = &[
    "-P",
    "-C",
    "-CC",
    "-dM",
    "-frewrite-includes",
    "-fuse-line-directives",
    "-fdirectives-only",
    "-fkeep-system-includes",
];

/// Gentoo's USE=polly loads this plugin in every command. It is a part of clang, and reads no file.
const POLLY: &str = "LLVMPolly.so";

const REFUSED: &[(Bypass, &[&str])] = &[
    (
        Bypass::SideOutput,
        &[
            "-coverage-notes-file*",
            "-coverage-data-file*",
            "-ftest-coverage",
            "-fprofile-arcs",
            "-stack-usage-file",
            "-opt-record-*",
            "-ftime-*",
            "-serialize-diagnostic-file",
            "-diagnostic-log-file",
            "-header-include-*",
            "-H",
            "--show-includes",
            "-dependency-dot",
            "-stats-file*",
            "-print-stats",
            "-fthin-link-bitcode*",
            "-fdump-*",
            "-fdebug-pass-*",
            "-fembed-bitcode=bitcode",
            "-gcodeview",
        ],
    ),
    (
        Bypass::Precompiled,
        &[
            "-include-pch",
            "-fmodules",
            "-fmodules-ts",
            "-fmodule-file*",
            "-fmodule-map-file*",
            "-fmodule-output*",
            "-fprebuilt-module-path*",
            "-fimplicit-module-maps",
        ],
    ),
    (
        Bypass::HiddenInput,
        &[
            "-load",
            "-plugin*",
            "-add-plugin",
            "-fpass-plugin*",
            "-ivfsoverlay*",
            "-remap-file",
            "-F*",
            "-iframework*",
            "-iprefix*",
            "-iwith*",
            "-fopenmp-targets*",
            "-fms-compatibility",
            "-traditional-cpp",
            "--embed-dir*",
        ],
    ),
];

/// One argument of a pass. An argument that is no option with a value has all its text in `value`.
pub struct PassArg {
    pub role: Role,
    pub option: OsString,
    pub value: OsString,
    /// Whether the value is a word of its own.
    is_separate: bool,
}

#[derive(Default)]
pub struct PassOptions {
    /// Every argument that shapes the output, but for `action` and `epoch`.
    pub shaping_args: Vec<PassArg>,
    pub action: OsString,
    pub epoch: Vec<OsString>,
    /// Whether the job's dependency file is to leave out system headers, as for `-MMD`.
    pub lists_user_headers_only: bool,
    pub source: PathBuf,
    /// Every directory that is searched for headers. `system_dirs` are among them.
    pub search_dirs: Vec<PathBuf>,
    pub system_dirs: Vec<PathBuf>,
    pub forced_headers: Vec<PathBuf>,
    /// The `-D` options, written as directives.
    pub macros: Vec<u8>,
    pub data_files: Vec<PathBuf>,
}

impl PassOptions {
    pub fn new(job: &Job, scratch: &Path) -> Result<Self, Bypass> {
        let (source, options) = job.args.split_last().ok_or(Bypass::UnknownJobs)?;
        let lists_user_headers_only = job.depfile.is_some() && !job.has("-sys-header-deps");
        let mut pass = Self { source: source.into(), lists_user_headers_only, ..Self::default() };
        let mut words = options.iter().peekable();
        while let Some(word) = words.next() {
            match word.as_bytes() {
                b"-emit-obj" | b"-emit-llvm-bc" | b"-emit-llvm-only" => pass.action = word.clone(),
                _ if word == "-sys-header-deps" || word == colour::OPTION => {}
                b"-fpass-plugin=LLVMPolly.so" => pass.keep_whole(Role::Text, word),
                b"-load" if words.next_if(|plugin| *plugin == POLLY).is_some() => {
                    pass.add(Role::Text, word, POLLY.as_ref(), true)?;
                }
                option => match valued(option) {
                    Some((role, [])) if !option.ends_with(b"=") => {
                        pass.add(role, word, words.next().ok_or(Bypass::UnknownJobs)?, true)?;
                    }
                    Some((role, joined)) => {
                        let name = OsStr::from_bytes(&option[..option.len() - joined.len()]);
                        pass.add(role, name, OsStr::from_bytes(joined), false)?;
                    }
                    None => {
                        if let Some((why, _)) = REFUSED.iter().find(|(_, patterns)| matches(option, patterns))
                        {
                            return Err(*why);
                        }
                        if before_path(word, scratch).is_none() {
                            check_for_file(option)?;
                        }
                        pass.keep_whole(Role::Text, word);
                    }
                },
            }
        }
        pass.keep_whole(Role::Source, source);
        Ok(pass)
    }

    /// Like `new`, for a pass that the cache or sharing has changed. Those two put options of their own after the
    /// source, and have the pass write further files into the scratch directory.
    pub fn as_run(job: &Job, scratch: &Path) -> Result<Self, Bypass> {
        let (mut args, mut source, mut rest) = (Vec::new(), &[][..], &job.args[..]);
        let is_own = |option: &OsString, value: &OsString| {
            let is_printing = [Stage::FrontEnd, Stage::Optimised].iter().any(|stage| value == stage.option());
            let is_temporary = before_path(value, scratch).is_some();
            option == HEADER_TRACE_OPTION && is_temporary
                || option == "-mllvm" && (is_printing || is_temporary)
        };
        while let Some(word) = rest.first() {
            let length = match rest {
                [option, value, ..] if is_own(option, value) => 2,
                [option, _, _, ..] if option == "-x" => {
                    source = &rest[..3];
                    3
                }
                _ if [ir::EMBEDDING_OPTION, "-emit-llvm"].iter().any(|own| word == own) => 1,
                _ => {
                    args.push(word.clone());
                    1
                }
            };
            rest = &rest[length..];
        }
        args.extend_from_slice(source);
        Self::new(&Job { args, ..job.clone() }, scratch)
    }

    /// The words of `shaping_args`.
    pub fn args(&self) -> impl Iterator<Item = OsString> {
        self.shaping_args.iter().flat_map(|PassArg { option, value, is_separate, .. }| match is_separate {
            true => vec![option.clone(), value.clone()],
            false => vec![OsString::from_iter([option, value].map(OsString::as_os_str))],
        })
    }

    pub fn values(&self, wanted: Role) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.shaping_args.iter().filter(move |arg| arg.role == wanted).map(|arg| arg.value.as_os_str())
    }

    /// With these options the pass only preprocesses, and fails if the source expands `__DATE__` or its kin.
    pub fn clock_test(&self) -> impl Iterator<Item = OsString> {
        // A macro that the command line has redefined, as Bazel does, no longer gives the time.
        let is_builtin = |name: &&str| !self.macros.contains_str(format!("#define {name} "));
        let names = ["__DATE__", "__TIME__", "__TIMESTAMP__"].into_iter().filter(is_builtin);
        // Outside a directive `__has_include` is an error, which no option or pragma can silence.
        let traps = names.map(|name| format!("-D{name}=__has_include").into());
        ["-Eonly".into(), "-w".into()].into_iter().chain(traps)
    }

    fn keep_whole(&mut self, role: Role, word: &OsStr) {
        self.shaping_args.push(PassArg {
            role,
            option: OsString::new(),
            value: word.into(),
            is_separate: false,
        });
    }

    /// Takes note of an option with a value.
    fn add(&mut self, role: Role, option: &OsStr, value: &OsStr, is_separate: bool) -> Result<(), Bypass> {
        let bytes = value.as_bytes();
        match role {
            Role::Epoch => self.epoch = vec!["-source-date-epoch".into(), value.into()],
            // A file in place of a directory is a header map, and a leading `=` stands for the sysroot.
            Role::UserDir | Role::SystemDir | Role::ToolchainDir
                if bytes.starts_with(b"=") || Path::new(value).is_file() =>
            {
                return Err(Bypass::HiddenInput);
            }
            Role::UserDir | Role::SystemDir | Role::ToolchainDir => {
                self.search_dirs.push(value.into());
                self.system_dirs.extend((role != Role::UserDir).then(|| value.into()));
            }
            Role::ForcedHeader => self.forced_headers.push(value.into()),
            Role::Macro => {
                self.macros.extend([b"#define ", &bytes.replacen("=", " ", 1)[..], b"\n"].concat())
            }
            Role::Data => self.data_files.push(value.into()),
            Role::Llvm => check_llvm(bytes)?,
            _ => {}
        }
        if !matches!(role, Role::Output | Role::Epoch) {
            self.shaping_args.push(PassArg { role, option: option.into(), value: value.into(), is_separate });
        }
        Ok(())
    }
}

/// The role of an option with a value, and the part of the value that is joined to it.
fn valued(option: &[u8]) -> Option<(Role, &[u8])> {
    VALUED.iter().find_map(|(role, patterns)| {
        let pattern = patterns.iter().find(|pattern| matches(option, &[pattern]))?;
        Some((*role, &option[pattern.trim_end_matches('*').len()..]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polly_is_the_only_plugin_that_can_be_cached() {
        let options = |plugin: &str| {
            let line =
                format!("/clang -cc1 -emit-obj -load {plugin} -fpass-plugin={plugin} -o k.o -x hip k.hip");
            let job =
                Job::from_listing(line.split(' ').map(OsString::from).collect(), &Vec::new(), &[]).unwrap();
            PassOptions::new(&job, "/scratch".as_ref())
        };
        assert!(options(POLLY).is_ok_and(|pass| pass.args().any(|word| word == POLLY)));
        assert!(options("other.so").is_err());
    }
}
