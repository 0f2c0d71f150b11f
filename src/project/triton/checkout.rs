//! Reads what a Triton checkout needs from LLVM. The needs come from its build files and not from its
//! version, because commits between two releases keep the earlier release's number.

use std::{env::consts::ARCH, fs};

use camino::{Utf8Path, Utf8PathBuf};
use walkdir::WalkDir;

use super::need::Need;
use crate::{
    error::{Error, Result},
    project::release::Release,
    sys::text,
};

pub struct Checkout {
    pub dir: Utf8PathBuf,
    pub release: Release,
    /// The LLVM commit that Triton's authors build this checkout against.
    pub llvm_commit: String,
    /// From 3.9, the commit of a second LLVM that only generates AMD's machine code.
    pub code_generator_commit: Option<String>,
    pub needs_lld: bool,
    pub needs_file_check: bool,
    pub needs_clang: bool,
    pub needs_nvidia_backend: bool,
}

impl Checkout {
    pub fn read(dir: &Utf8Path) -> Result<Self> {
        let dir = Self::containing(dir).ok_or_else(|| {
            Error::new(format!("{dir} is not a Triton checkout: it has no {VERSION_FILE}"))
                .remedy("give --source the top directory of Triton's sources")
        })?;
        let text = |file: &str| text::read(dir.join(file)).map(Option::unwrap_or_default);
        let release = text(VERSION_FILE)?
            .lines()
            .find_map(|line| Release::parse(line.strip_prefix("__version__")?.split(['\'', '"']).nth(1)?))
            .ok_or_else(|| {
                Error::new(format!("{} sets no __version__", dir.join(VERSION_FILE))).remedy(RESTORE)
            })?;
        if release < OLDEST {
            return Err(Error::new(format!("{dir} holds Triton {release}")).remedy("use Triton 3.2 or later"));
        }
        let llvm_commit = commit_in(&text("cmake/llvm-info.json")?, &text("cmake/llvm-hash.txt")?)
            .ok_or_else(|| {
                Error::new(format!(
                    "{dir} names no LLVM commit in cmake/llvm-info.json or cmake/llvm-hash.txt"
                ))
                .remedy(RESTORE)
            })?;
        Ok(Self {
            dir: dir.to_owned(),
            release,
            llvm_commit,
            code_generator_commit: commit_in(&text("cmake/amd-llvm-info.json")?, ""),
            needs_lld: text("third_party/amd/CMakeLists.txt")?.contains("find_package(LLD"),
            needs_file_check: text("CMakeLists.txt")?.contains("bin/FileCheck"),
            needs_clang: text("third_party/nvidia/CMakeLists.txt")?.contains("clang++"),
            needs_nvidia_backend: core_links_nvidia_backend(dir),
        })
    }

    /// Returns the top of the checkout if `dir` is that, or is its `python` directory, which is what pip is
    /// given up to Triton 3.3.
    pub fn containing(dir: &Utf8Path) -> Option<&Utf8Path> {
        let parent = dir.parent().filter(|_| dir.ends_with("python"));
        [dir].into_iter().chain(parent).find(|dir| dir.join(VERSION_FILE).is_file())
    }

    pub fn needs(&self) -> Vec<Need> {
        let host = match ARCH {
            "aarch64" => "AArch64",
            "powerpc64" => "PowerPC",
            _ => "X86",
        };
        let mut needs = vec![Need::Mlir, Need::CodeGenerator("AMDGPU"), Need::CodeGenerator(host)];
        needs.extend(self.needs_lld.then_some(Need::Lld));
        needs.extend(self.needs_file_check.then_some(Need::FileCheck));
        needs
    }

    /// The directory to give to pip.
    pub fn package(&self) -> Utf8PathBuf {
        if self.dir.join("setup.py").exists() { self.dir.clone() } else { self.dir.join("python") }
    }

    /// The Python packages that the build imports or runs.
    pub fn build_requirements(&self) -> Option<Vec<String>> {
        let pyproject: toml::Table =
            fs::read_to_string(self.package().join("pyproject.toml")).ok()?.parse().ok()?;
        pyproject.get("build-system")?.get("requires")?.clone().try_into().ok()
    }
}

const OLDEST: Release = Release::new(3, 2);
const RESTORE: &str = "restore that file from Triton's sources, or use a release from 3.2 to 3.8";
const VERSION_FILE: &str = "python/triton/__init__.py";

fn commit_in(info_json: &str, hash_txt: &str) -> Option<String> {
    let info: serde_json::Value = serde_json::from_str(info_json).unwrap_or_default();
    let hash = info["llvm_hash"].as_str().unwrap_or(hash_txt).trim();
    (hash.len() >= 12 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| hash.to_ascii_lowercase())
}

fn core_links_nvidia_backend(dir: &Utf8Path) -> bool {
    ["lib", "third_party/proton/dialect", "third_party/proton/Dialect"]
        .iter()
        .flat_map(|part| WalkDir::new(dir.join(part)))
        .flatten()
        .filter(|entry| entry.file_name() == "CMakeLists.txt")
        .filter_map(|entry| fs::read_to_string(entry.path()).ok())
        .any(|text| ["NVWS", "NVGPU", "NVIDIA"].iter().any(|library| text.contains(library)))
}
