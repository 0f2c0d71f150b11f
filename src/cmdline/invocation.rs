//! What a command line asks the compiler to do.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use crate::{
    cmdline::args::{self, Arg},
    sys::host::Host,
};

pub const LANGUAGE: &[&str] = &["-x", "--language"];
pub const TRIPLE: &[&str] = &["--target", "-target"];
/// These flags ask for OpenMP offloading explicitly. `--offload-arch` beside `-fopenmp` only implies it.
pub const OPENMP_TARGETS: &[&str] = &["-fopenmp-targets=*", "--offload-targets=*"];
pub const OUTPUT: &[&str] = &["-o", "--output"];
pub const RDC: &[&str] = &["-fgpu-rdc", "-fcuda-rdc"];

/// The last step that the compiler runs. The variants are ordered from the earliest stop to the latest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    /// Nothing is built: `--version`, `-print-file-name=`, or no input.
    Query,
    /// `-E`, `-M` or `-MM`.
    Preprocess,
    /// `-fsyntax-only`, `-S`, and the like: a compile that yields no object.
    Translate,
    Compile,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Hip,
    Assembly,
    /// A header to precompile. It is never linked.
    Header,
    /// CUDA, OpenCL, LLVM IR and whatever else `-x` can name.
    Other,
    /// An object or library.
    Binary,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub path: OsString,
    pub language: Language,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub mode: Mode,
    pub inputs: Vec<Input>,
    pub output: Option<OsString>,
    /// `-fgpu-rdc`: GPU code is generated at the link.
    pub rdc: bool,
    pub device_only: bool,
    pub host_only: bool,
}

const QUERIES: &[&str] = &[
    "--version",
    "--help",
    "-help",
    "--help-hidden",
    "-dumpversion",
    "-dumpmachine",
    "-dumpspecs",
    "-print-*",
    "--print-*",
    "--autocomplete=*",
];
const DEVICE_ONLY: &[&str] = &["--cuda-device-only", "--offload-device-only"];
const HOST_ONLY: &[&str] = &["--cuda-host-only", "--offload-host-only"];
const BOTH_SIDES: &[&str] = &["--cuda-compile-host-device", "--offload-host-device"];

impl Invocation {
    pub fn of(args: &[Arg]) -> Self {
        let inputs = inputs(args);
        let side = args
            .iter()
            .rev()
            .find(|arg| arg.is_any(DEVICE_ONLY) || arg.is_any(HOST_ONLY) || arg.is_any(BOTH_SIDES));
        let device_only = side.is_some_and(|arg| arg.is_any(DEVICE_ONLY));
        Self {
            mode: mode(args, &inputs, device_only),
            output: args::last_value(args, OUTPUT).map(OsStr::to_owned),
            rdc: args::switch(args, RDC, &["-fno-gpu-rdc", "-fno-cuda-rdc"]) == Some(true),
            host_only: side.is_some_and(|arg| arg.is_any(HOST_ONLY)),
            device_only,
            inputs,
        }
    }

    /// Whether a source in this language is read.
    pub fn compiles(&self, language: Language) -> bool {
        self.mode != Mode::Query && self.inputs.iter().any(|input| input.language == language)
    }

    pub fn is_under_bazel(&self, host: &Host) -> bool {
        self.output.as_ref().is_some_and(|output| Path::new(output).starts_with("bazel-out"))
            || host.var("PWD").is_some_and(|name| name == "/proc/self/cwd")
    }

    pub fn has_sources(&self) -> bool {
        self.mode != Mode::Query && self.inputs.iter().any(|input| input.language != Language::Binary)
    }
}

fn mode(args: &[Arg], inputs: &[Input], device_only: bool) -> Mode {
    // Clang links when it is given libraries or linker arguments and no file.
    let nothing_given =
        inputs.is_empty() && !args.iter().any(|arg| arg.matches_any(&["-l*", "-Wl,*", "-Xlinker"]));
    let only_headers = !inputs.is_empty() && inputs.iter().all(|input| input.language == Language::Header);
    // `--print-rocm-search-dirs` is no query, because clang goes on with the compile after printing.
    let is_query = |arg: &Arg| arg.matches_any(QUERIES) && !arg.is("--print-rocm-search-dirs");
    if nothing_given || args.iter().any(is_query) {
        Mode::Query
    } else if args::has(args, &["-E", "--preprocess", "-M", "--dependencies", "-MM", "--user-dependencies"]) {
        Mode::Preprocess
    } else if only_headers
        || args::has(args, &["-S", "--assemble", "-fsyntax-only", "--precompile", "-emit-ast", "--analyze"])
    {
        Mode::Translate
    } else if args::has(args, &["-c", "--compile"])
        || device_only && inputs.iter().any(|input| input.language == Language::Hip)
    {
        Mode::Compile
    } else {
        Mode::Link
    }
}

pub fn inputs(args: &[Arg]) -> Vec<Input> {
    let mut stated = None;
    let mut inputs = Vec::new();
    for arg in args {
        if let Some(path) = arg.input() {
            let language =
                stated.filter(|_| !has_binary_suffix(path)).unwrap_or_else(|| Language::of_file(path));
            inputs.push(Input { path: path.to_owned(), language });
        } else if let Some(name) = arg.value_of(LANGUAGE) {
            stated = Language::named(name);
        }
    }
    inputs
}

/// Whether `-x NAME` is anywhere among the arguments, even where it applies to no input.
pub fn states_language(args: &[Arg], name: &str) -> bool {
    args.iter().any(|arg| is_language_flag(arg, name))
}

/// Whether this argument is `-x NAME`, in any spelling.
pub fn is_language_flag(arg: &Arg, name: &str) -> bool {
    arg.value_of(LANGUAGE).is_some_and(|stated| stated == name)
}

/// Whether the name is that of an object or library. rocwrap never takes such a file for source, whatever `-x`
/// says.
pub fn has_binary_suffix(path: &OsStr) -> bool {
    let name = path.as_bytes();
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
    name[..name.len() - digits].ends_with(b".so")
        || [&b".o"[..], b".a", b".lo", b".obj"].iter().any(|suffix| name.ends_with(suffix))
}

impl Language {
    /// Returns the language that `-x NAME` selects, or `None` for `-x none`.
    pub fn named(name: &OsStr) -> Option<Self> {
        Some(match name.as_bytes() {
            b"none" => return None,
            b"c" | b"cpp-output" => Self::C,
            b"c++" | b"c++-cpp-output" | b"c++-module" => Self::Cxx,
            b"hip" | b"hip-cpp-output" => Self::Hip,
            b"assembler" | b"assembler-with-cpp" => Self::Assembly,
            name if name.ends_with(b"-header") => Self::Header,
            _ => Self::Other,
        })
    }

    /// The language that clang infers from a file's suffix.
    pub fn of_file(path: &OsStr) -> Self {
        match Path::new(path).extension().unwrap_or_default().as_bytes() {
            b"c" | b"i" => Self::C,
            b"cpp" | b"cc" | b"cxx" | b"cp" | b"c++" | b"C" | b"CC" | b"CPP" | b"CXX" | b"C++" | b"ii"
            | b"cppm" => Self::Cxx,
            b"hip" | b"hipi" => Self::Hip,
            b"s" | b"S" | b"asm" => Self::Assembly,
            b"h" | b"H" | b"hh" | b"hpp" | b"hxx" => Self::Header,
            b"cu" | b"cui" | b"cl" | b"ll" | b"bc" | b"m" | b"mm" | b"pcm" => Self::Other,
            _ if path == "-" => Self::C,
            _ => Self::Binary,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(line: &str) -> Invocation {
        Invocation::of(&args::parse(line.split(' ')))
    }

    #[test]
    fn the_earliest_stop_decides_the_mode() {
        for (line, mode) in [
            ("-v", Mode::Query),
            ("a.c --version", Mode::Query),
            ("-c -MM a.c", Mode::Preprocess),
            ("-c -S a.c", Mode::Translate),
            ("a.h", Mode::Translate),
            ("-MD -c a.c", Mode::Compile),
            ("--cuda-device-only a.hip", Mode::Compile),
            ("-Xlinker -E a.o", Mode::Link),
            ("-lfoo", Mode::Link),
        ] {
            assert_eq!(of(line).mode, mode, "{line}");
        }
    }

    #[test]
    fn a_stated_language_lasts_until_none() {
        let languages: Vec<_> =
            of("a.cpp -xhip b.cpp c.c -x none d.c e.o").inputs.iter().map(|input| input.language).collect();
        assert_eq!(languages, [Language::Cxx, Language::Hip, Language::Hip, Language::C, Language::Binary]);
    }
}
