//! Tells from the name that rocwrap was called by which tool it has to act as.

use std::{env::consts::ARCH, path::Path};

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
/// `env` and `run` put this name in HIPCXX. Makefiles expect that variable to act as hipcc, but CMake refuses a
/// compiler that is named hipcc.
pub const HIPCXX_NAME: &str = "hip-clang++";
pub const SCAN_DEPS_NAME: &str = "clang-scan-deps";

/// Which clang driver the caller takes rocwrap for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    C,
    Cxx,
    /// The caller used the name `rocwrap` or `hipcc`. This runs clang++, but the rest of the build may use GCC.
    Hip,
}

/// The tool that rocwrap acts as.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Persona {
    Rocwrap,
    Clang {
        driver: Driver,
        cross_triple: Option<String>,
    },
    Hipcc,
    /// This name acts as clang++ in commands from CMake's HIP language, and as hipcc in all others.
    Hipcxx,
    /// CMake's FindHIP links through this name. It acts as hipcc, but its first argument is clang's directory.
    LinkerHelper,
    Crosstool,
    Hipconfig,
    Enumerator,
    OffloadArch,
    ScanDeps,
}

impl Persona {
    /// A name that is not recognised acts as `rocwrap`.
    pub fn of(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let name = unversioned.strip_suffix('-').unwrap_or(&name);
        let (triple, last) =
            name.rsplit_once('-').map_or((None, name), |(triple, last)| (Some(triple), last));
        // The part before the last hyphen is dropped only if it is a triple, so that `hipify-clang` is not taken
        // for clang.
        let last = if triple.is_none_or(is_triple) { last } else { name };
        let cross_triple = triple.filter(|triple| !triple.starts_with(ARCH)).map(str::to_owned);
        match (name, last) {
            ("hipcc" | "hipcc.bin" | "hipcc.pl", _) => Self::Hipcc,
            (HIPCXX_NAME, _) => Self::Hipcxx,
            ("hipcc_cmake_linker_helper", _) => Self::LinkerHelper,
            ("hipconfig" | "hipconfig.bin" | "hipconfig.pl", _) => Self::Hipconfig,
            ("rocm_agent_enumerator", _) => Self::Enumerator,
            ("amdgpu-arch" | "offload-arch", _) => Self::OffloadArch,
            (SCAN_DEPS_NAME, _) => Self::ScanDeps,
            ("rocwrap-crosstool" | "crosstool_wrapper_driver_is_not_gcc", _) => Self::Crosstool,
            (_, "clang" | "amdclang") => Self::Clang { driver: Driver::C, cross_triple },
            (_, "clang++" | "amdclang++") => Self::Clang { driver: Driver::Cxx, cross_triple },
            _ => Self::Rocwrap,
        }
    }
}

fn is_triple(text: &str) -> bool {
    let systems = ["linux", "amdhsa", "none", "unknown"];
    text.split('-').skip(1).any(|part| systems.iter().any(|system| part.starts_with(system)))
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
