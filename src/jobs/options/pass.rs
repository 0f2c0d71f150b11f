//! Which files the arguments of a pass make it read and write.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::{ByteSlice, Finder};

use super::unknown::{check_for_file, check_llvm, matches};
use crate::{
    jobs::{Bypass, Job, before_path, colour},
    toolchain::real_paths::OWN_HEADERS,
};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A name for an output, which the cache chooses anew for each of its runs.
    Output,
    /// The time for `__DATE__` and its kin. It matters to nothing else, and Arch sets it anew for each build.
    Epoch,
    UserDir,
    SystemDir,
    ForcedHeader,
    Macro,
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
    (
        Role::SystemDir,
        &[
            "-isystem*",
            "-idirafter*",
            "-c-isystem",
            "-cxx-isystem",
            "-objc-isystem",
            "-objcxx-isystem",
            "-internal-isystem",
            "-internal-externc-isystem",
        ],
    ),
    (Role::ForcedHeader, &["-include", "-imacros"]),
    (Role::Macro, &["-D*"]),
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
            "-U*",
            "-dwarf-debug-flags",
            "-record-command-line",
            "-x",
            "-main-file-name",
            "-resource-dir",
            "-isysroot",
            "-dumpdir",
            "-cuid=*",
            "-fdebug-compilation-dir=*",
            "-fcoverage-compilation-dir=*",
            "-fdebug-prefix-map=*",
            "-fmacro-prefix-map=*",
            "-fcoverage-prefix-map=*",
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

/// A compile ignores these, and with them `-E` would not print the text that is compiled.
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
            "-split-dwarf-*",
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
            "-fembed-bitcode*",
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

#[derive(Default)]
pub struct PassOptions {
    /// All that shapes the output, but for `action` and `epoch`.
    pub args: Vec<OsString>,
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
                b"-fpass-plugin=LLVMPolly.so" => pass.args.push(word.clone()),
                b"-load" if words.next_if(|plugin| *plugin == POLLY).is_some() => {
                    pass.args.extend([word.clone(), POLLY.into()]);
                }
                option => match valued(option) {
                    Some((role, [])) if !option.ends_with(b"=") => {
                        let value = words.next().ok_or(Bypass::UnknownJobs)?;
                        if pass.take(role, value)? {
                            pass.args.extend([word.clone(), value.clone()]);
                        }
                    }
                    Some((role, joined)) => {
                        if pass.take(role, OsStr::from_bytes(joined))? {
                            pass.args.push(word.clone());
                        }
                    }
                    None => {
                        if let Some((why, _)) = REFUSED.iter().find(|(_, patterns)| matches(option, patterns))
                        {
                            return Err(*why);
                        }
                        if before_path(word, scratch).is_none() {
                            check_for_file(option)?;
                        }
                        pass.args.push(word.clone());
                    }
                },
            }
        }
        pass.args.push(source.clone());
        Ok(pass)
    }

    /// Notes an option's value, and returns whether the option stays among the arguments.
    fn take(&mut self, role: Role, value: &OsStr) -> Result<bool, Bypass> {
        let bytes = value.as_bytes();
        match role {
            Role::Output | Role::Text => {}
            Role::Epoch => self.epoch = vec!["-source-date-epoch".into(), value.into()],
            // A file in place of a directory is a header map, and a leading `=` stands for the sysroot.
            Role::UserDir | Role::SystemDir if bytes.starts_with(b"=") || Path::new(value).is_file() => {
                return Err(Bypass::HiddenInput);
            }
            Role::UserDir | Role::SystemDir => {
                self.search_dirs.push(value.into());
                self.system_dirs.extend((role == Role::SystemDir).then(|| value.into()));
            }
            Role::ForcedHeader => self.forced_headers.push(value.into()),
            Role::Macro => {
                self.macros.extend([b"#define ", &bytes.replacen("=", " ", 1)[..], b"\n"].concat())
            }
            Role::Data => self.data_files.push(value.into()),
            Role::Llvm => check_llvm(bytes)?,
        }
        Ok(!matches!(role, Role::Output | Role::Epoch))
    }

    /// The arguments without the path of the generated root, which differs between users. They can then share the
    /// passes that read none of the root's own headers.
    pub fn args_for_any_root(&self) -> Vec<OsString> {
        let own_headers = self.search_dirs.iter().find(|dir| dir.ends_with(OWN_HEADERS));
        let is_own_headers = |word: &OsString| own_headers.is_some_and(|dir| dir.as_os_str() == word);
        self.args
            .iter()
            .map(|word| if is_own_headers(word) { OWN_HEADERS.into() } else { word.clone() })
            .collect()
    }

    /// Whether one of these files is a header of a root other than the one that this pass searches.
    pub fn reads_another_root(&self, inputs: &[OsString]) -> bool {
        let finder = Finder::new(OWN_HEADERS);
        let mut in_roots = inputs.iter().filter(|input| finder.find(input.as_bytes()).is_some());
        in_roots.any(|input| {
            !self
                .search_dirs
                .iter()
                .any(|dir| dir.ends_with(OWN_HEADERS) && Path::new(input).starts_with(dir))
        })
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
        assert!(options(POLLY).is_ok_and(|pass| pass.args.contains(&POLLY.into())));
        assert!(options("other.so").is_err());
    }
}
