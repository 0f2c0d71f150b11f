//! The names that rocwrap answers to, and what each makes of its arguments.

pub mod crosstool;
mod enumerator;
mod hipcc;
mod hipconfig;
pub mod scan_deps;

use std::{env::consts::ARCH, ffi::OsString, path::Path};

use crate::{
    cmdline::{args::response, plan::Plan},
    context::Context,
    error::Result,
    wrapper::rewrite::{self, Draft, Driver},
};

/// The names to install, besides `rocwrap` and the clang names.
pub const NAMES: &[&str] = &[
    "hipcc",
    "hipcc_cmake_linker_helper",
    "hipconfig",
    "rocm_agent_enumerator",
    "amdgpu-arch",
    "offload-arch",
    "rocwrap-crosstool",
    "crosstool_wrapper_driver_is_not_gcc",
];
pub const CLANG_NAMES: &[&str] = &["clang", "clang++", "amdclang", "amdclang++"];
/// What `env` and `run` put in HIPCXX. Makefiles expect hipcc there, and CMake refuses that name.
pub const HIPCXX_NAME: &str = "hip-clang++";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Persona {
    Rocwrap,
    Clang {
        driver: Driver,
        cross_triple: Option<String>,
    },
    Hipcc,
    /// hipcc, but clang++ to CMake's HIP language.
    Hipcxx,
    /// FindHIP links through it: hipcc, with clang's directory as the first argument.
    LinkerHelper,
    Crosstool,
    Hipconfig,
    Enumerator,
    OffloadArch,
    ScanDeps,
}

/// What a call comes to: text to print, and then perhaps a command to run.
#[derive(Default)]
pub struct Answer {
    pub stdout: Vec<u8>,
    pub plan: Option<Plan>,
}

impl Persona {
    /// Any name that is not one of the others is `rocwrap`.
    pub fn of(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let name = unversioned.strip_suffix('-').unwrap_or(&name);
        let (triple, last) =
            name.rsplit_once('-').map_or((None, name), |(triple, last)| (Some(triple), last));
        // `hipify-clang` is no clang.
        let last = if triple.is_none_or(is_triple) { last } else { name };
        let cross_triple = triple.filter(|triple| !triple.starts_with(ARCH)).map(str::to_owned);
        match (name, last) {
            ("hipcc" | "hipcc.bin" | "hipcc.pl", _) => Self::Hipcc,
            (HIPCXX_NAME, _) => Self::Hipcxx,
            ("hipcc_cmake_linker_helper", _) => Self::LinkerHelper,
            ("hipconfig" | "hipconfig.bin" | "hipconfig.pl", _) => Self::Hipconfig,
            ("rocm_agent_enumerator", _) => Self::Enumerator,
            ("amdgpu-arch" | "offload-arch", _) => Self::OffloadArch,
            (scan_deps::NAME, _) => Self::ScanDeps,
            ("rocwrap-crosstool" | "crosstool_wrapper_driver_is_not_gcc", _) => Self::Crosstool,
            (_, "clang" | "amdclang") => Self::Clang { driver: Driver::C, cross_triple },
            (_, "clang++" | "amdclang++") => Self::Clang { driver: Driver::Cxx, cross_triple },
            _ => Self::Rocwrap,
        }
    }

    pub fn answer(&self, words: Vec<OsString>, context: &Context) -> Result<Answer> {
        let draft = |words| response::expand(words, &context.host.cwd).map(Draft::new);
        match self {
            Self::Rocwrap => rewrite::for_clang(context, draft(words)?, Driver::Hip).map(Answer::from),
            Self::Clang { driver, cross_triple } => {
                let mut draft = draft(words)?;
                draft.rule = "name";
                draft.prepend(
                    "the name starts with another machine's triple",
                    cross_triple.iter().map(|triple| format!("--target={triple}")),
                );
                rewrite::for_clang(context, draft, *driver).map(Answer::from)
            }
            Self::Hipcc => hipcc::answer(draft(words)?, context),
            Self::Hipcxx => match draft(words)? {
                draft if rewrite::cmake_architectures(&draft.args).is_some() => {
                    rewrite::for_clang(context, draft, Driver::Cxx).map(Answer::from)
                }
                draft => hipcc::answer(draft, context),
            },
            Self::LinkerHelper => {
                let has_directory = words.first().is_some_and(|first| Path::new(first).is_dir());
                hipcc::answer(draft(words.into_iter().skip(has_directory.into()).collect())?, context)
            }
            Self::Crosstool => crosstool::plan(draft(words)?, context).map(Answer::from),
            Self::ScanDeps => scan_deps::plan(words, context).map(Answer::from),
            Self::Hipconfig => hipconfig::answer(&words, context).map(Answer::from),
            Self::Enumerator => enumerator::agents(&words, context).map(Answer::from),
            Self::OffloadArch => enumerator::offload_arch(&words, context).map(Answer::from),
        }
    }
}

fn is_triple(text: &str) -> bool {
    let systems = ["linux", "amdhsa", "none", "unknown"];
    text.split('-').skip(1).any(|part| systems.iter().any(|system| part.starts_with(system)))
}

impl From<Plan> for Answer {
    fn from(plan: Plan) -> Self {
        Self { stdout: Vec::new(), plan: Some(plan) }
    }
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { stdout: text.into(), plan: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clang_names_take_a_triple_and_a_version() {
        let clang =
            |driver, triple: Option<&str>| Persona::Clang { driver, cross_triple: triple.map(str::to_owned) };
        assert_eq!(Persona::of(Path::new("/a/amdclang")), clang(Driver::C, None));
        assert_eq!(
            Persona::of(Path::new(&format!("{ARCH}-pc-linux-gnu-clang++-21"))),
            clang(Driver::Cxx, None)
        );
        assert_eq!(
            Persona::of(Path::new("sparc-linux-gnu-clang-15.0")),
            clang(Driver::C, Some("sparc-linux-gnu"))
        );
        for name in ["hipify-clang", "hipify-clang-22", "afl-clang++", "scan-build-clang"] {
            assert_eq!(Persona::of(Path::new(name)), Persona::Rocwrap, "{name}");
        }
        assert_eq!(Persona::of(Path::new("amdgpu-arch-21")), Persona::OffloadArch);
        assert_eq!(Persona::of(Path::new("/hipcc/rocwrap-0.1")), Persona::Rocwrap);
    }
}
