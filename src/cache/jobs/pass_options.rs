//! What the arguments of a `clang -cc1` job mean to the cache.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use super::{
    before_temporary,
    options::{check_for_file, check_llvm, matches},
};
use crate::{
    cache::{
        bytes::contains,
        counter::{self, Counter},
        depfile,
    },
    toolchain::real_paths::OWN_HEADERS,
};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Output,
    Depfile,
    DepfileTarget,
    /// A file to list in the dependency file. Whatever reads it has an option of its own.
    DepfileEntry,
    /// It matters only to `__DATE__` and its kin, and Arch sets it anew for each build.
    Epoch,
    SearchDir,
    ForcedHeader,
    Macro,
    /// A file that is read whole, and not by the preprocessor.
    Data,
    CommandLine,
    Llvm,
    /// A value that may look like a path but is never opened.
    Text,
}

/// Options with a value. It is the next word, or the rest of the word after a name that ends in `*`.
const VALUED: &[(Role, &[&str])] = &[
    (Role::Output, &["-o"]),
    (Role::Depfile, &["-dependency-file"]),
    (Role::DepfileTarget, &["-MT"]),
    (Role::DepfileEntry, &["-fdepfile-entry=*"]),
    (Role::Epoch, &["-source-date-epoch"]),
    (
        Role::SearchDir,
        &[
            "-I*",
            "-iquote*",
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
    (Role::CommandLine, &["-dwarf-debug-flags", "-record-command-line"]),
    (Role::Llvm, &["-mllvm"]),
    (
        Role::Text,
        &[
            "-U*",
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

const POLLY: &str = "LLVMPolly.so";

const REFUSED: &[(Counter, &[&str])] = &[
    (
        counter::SIDE_OUTPUT,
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
            "-save-temps*",
            "-fthin-link-bitcode*",
            "-fdump-*",
            "-fdebug-pass-*",
            "-fembed-bitcode*",
            "-gcodeview",
            "-MV",
            "-MG",
            "-verify*",
        ],
    ),
    (
        counter::PRECOMPILED,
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
        counter::HIDDEN_INPUT,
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
            "-working-directory*",
            "--embed-dir*",
        ],
    ),
    (counter::VERBOSE, &["-v"]),
];

#[derive(Clone, Default)]
pub struct PassOptions {
    /// All that shapes the output. The fields below up to `colour` have been taken out of it.
    pub args: Vec<OsString>,
    pub action: OsString,
    pub epoch: Vec<OsString>,
    pub depfile: Option<depfile::Request>,
    /// `-MMD`.
    pub lists_user_headers_only: bool,
    pub colour: bool,
    pub source: PathBuf,
    pub search_dirs: Vec<PathBuf>,
    pub forced_headers: Vec<PathBuf>,
    /// The `-D` options, written as directives.
    pub macros: Vec<u8>,
    pub data_files: Vec<PathBuf>,
}

impl PassOptions {
    pub fn new(args: &[OsString], scratch: &Path) -> Result<Self, Counter> {
        let [options @ .., language, source] = args else { return Err(counter::UNKNOWN_JOBS) };
        if language != "hip" {
            return Err(counter::UNKNOWN_JOBS);
        }
        let mut pass = Self { source: source.into(), ..Self::default() };
        let (mut depfile, mut lists_system_headers) = (depfile::Request::default(), false);
        let mut words = options.iter().chain([language]).peekable();
        while let Some(word) = words.next() {
            match word.as_bytes() {
                b"-emit-obj" | b"-emit-llvm-bc" => pass.action = word.clone(),
                b"-sys-header-deps" => lists_system_headers = true,
                b"-MP" => depfile.phony = true,
                b"-fcolor-diagnostics" => pass.colour = true,
                // Gentoo's USE=polly loads this plugin in every command. It is part of clang, and reads no file.
                b"-fpass-plugin=LLVMPolly.so" => pass.args.push(word.clone()),
                b"-load" if words.next_if(|plugin| *plugin == POLLY).is_some() => {
                    pass.args.extend([word.clone(), POLLY.into()]);
                }
                option => match valued(option) {
                    Some((role, [])) if !option.ends_with(b"=") => {
                        let value = words.next().ok_or(counter::UNKNOWN_JOBS)?;
                        let kept = pass.take(role, value, &mut depfile)?;
                        pass.args.extend(kept.into_iter().flat_map(|value| [word.clone(), value]));
                    }
                    Some((role, joined)) => {
                        let kept = pass.take(role, OsStr::from_bytes(joined), &mut depfile)?;
                        pass.args.extend(kept.map(|_| word.clone()));
                    }
                    None => {
                        if let Some((why, _)) = REFUSED.iter().find(|(_, patterns)| matches(option, patterns))
                        {
                            return Err(*why);
                        }
                        if before_temporary(word, scratch).is_none() {
                            check_for_file(option)?;
                        }
                        pass.args.push(word.clone());
                    }
                },
            }
        }
        pass.args.push(source.clone());
        pass.lists_user_headers_only = !depfile.targets.is_empty() && !lists_system_headers;
        pass.depfile = Some(depfile).filter(|depfile| !depfile.path.is_empty());
        if pass.action.is_empty() { Err(counter::NOT_A_COMPILE) } else { Ok(pass) }
    }

    /// Notes an option's value, and returns it if the option stays among the arguments.
    fn take(
        &mut self,
        role: Role,
        value: &OsStr,
        depfile: &mut depfile::Request,
    ) -> Result<Option<OsString>, Counter> {
        let bytes = value.as_bytes();
        match role {
            Role::Output | Role::Text => {}
            Role::Depfile => depfile.path = value.into(),
            Role::DepfileTarget => depfile.targets.push(value.into()),
            Role::DepfileEntry => depfile.entries.push(value.into()),
            Role::Epoch => self.epoch = vec!["-source-date-epoch".into(), value.into()],
            // A file here is a header map, and `=` stands for the sysroot.
            Role::SearchDir if bytes.starts_with(b"=") || Path::new(value).is_file() => {
                return Err(counter::HIDDEN_INPUT);
            }
            Role::SearchDir => self.search_dirs.push(value.into()),
            Role::ForcedHeader => self.forced_headers.push(value.into()),
            Role::Macro => {
                let definition: Vec<_> = bytes.splitn(2, |byte| *byte == b'=').collect();
                self.macros.extend([b"#define ", &definition.join(&b' ')[..], b"\n"].concat());
            }
            Role::Data => self.data_files.push(value.into()),
            Role::Llvm => check_llvm(bytes)?,
            Role::CommandLine => {
                let at = memchr::memmem::find(bytes, b" -###").ok_or(counter::UNKNOWN_JOBS)?;
                return Ok(Some(OsString::from_vec([&bytes[..at], &bytes[at + 5..]].concat())));
            }
        }
        Ok((!matches!(
            role,
            Role::Output | Role::Depfile | Role::DepfileTarget | Role::DepfileEntry | Role::Epoch
        ))
        .then(|| value.into()))
    }

    /// The arguments with the place of a generated root left out, so that users share what does not read its headers.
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
        let mut in_roots = inputs.iter().filter(|input| contains(input.as_bytes(), OWN_HEADERS));
        in_roots.any(|input| {
            !self
                .search_dirs
                .iter()
                .any(|dir| dir.ends_with(OWN_HEADERS) && Path::new(input).starts_with(dir))
        })
    }

    /// Whether an argument starts with `prefix`.
    pub fn has(&self, prefix: &str) -> bool {
        self.args.iter().any(|word| word.as_bytes().starts_with(prefix.as_bytes()))
    }

    pub fn has_any(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.has(prefix))
    }

    pub fn emits_bitcode(&self) -> bool {
        self.action != "-emit-obj" || self.has("-flto")
    }

    /// The GPU code that a host pass embeds, if the pass treats it as bytes to copy and nothing more.
    pub fn replaceable_fatbin(&self) -> Option<&Path> {
        let depends_on_size = self.emits_bitcode()
            || self.has_any(&[
                "-fsanitize=",
                "-mcmodel=",
                "--compress-debug-sections",
                "-compress-debug-sections",
            ]);
        // Clang 24 has the second name.
        let embeds =
            |option: &OsString| option == "-fcuda-include-gpubinary" || option == "-foffload-include-binary";
        let pair = self.args.windows(2).find(|pair| embeds(&pair[0]) && !depends_on_size)?;
        Some(pair[1].as_ref())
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
            let line = format!("-emit-obj -load {plugin} -fpass-plugin={plugin} -x hip k.hip");
            PassOptions::new(&line.split(' ').map(OsString::from).collect::<Vec<_>>(), "/scratch".as_ref())
        };
        assert!(options(POLLY).is_ok_and(|pass| pass.has(POLLY) && pass.has("-fpass-plugin")));
        assert!(options("other.so").is_err());
    }
}
