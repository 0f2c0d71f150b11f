//! HIP's headers, version and runtime library.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Flaw, Rejection, layout::LIBRARIES};
use crate::{
    sys::{glob, text},
    target::join,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hip {
    pub root: Utf8PathBuf,
    /// Major, minor and build number.
    pub version: [u32; 3],
    pub git_hash: String,
    pub version_file: Utf8PathBuf,
    #[serde(skip)]
    pub origin: String,
}

const VERSION_FILES: &[&str] = &["share/hip/version", "bin/.hipVersion", "include/hip/hip_version.h"];

impl Hip {
    /// Examines the HIP under `root`, or says why there is none to use.
    pub fn at(root: &Utf8Path, origin: &str) -> Result<Self, Rejection> {
        if !root.join("include/hip/hip_runtime.h").exists() {
            return Err(match (root.exists(), runtime(root)) {
                (false, _) => "it does not exist".into(),
                (true, None) => "it has no include/hip/hip_runtime.h".into(),
                (true, Some(_)) => Flaw::RuntimeOnly
                    .because("it is a runtime-only install, with no include/hip/hip_runtime.h"),
            });
        }
        let read = |version_file: Utf8PathBuf| {
            let text = fs::read_to_string(&version_file).ok()?;
            let number = |name| field(&text, name)?.parse().ok();
            Some(Self {
                root: root.to_owned(),
                version: [
                    number("HIP_VERSION_MAJOR")?,
                    number("HIP_VERSION_MINOR")?,
                    number("HIP_VERSION_PATCH")?,
                ],
                git_hash: field(&text, "HIP_VERSION_GITHASH").unwrap_or_default().to_owned(),
                version_file,
                origin: origin.to_owned(),
            })
        };
        glob::expand_all(root, VERSION_FILES)
            .find_map(read)
            .ok_or_else(|| format!("no HIP version is in {}", VERSION_FILES.join(", ")).into())
    }

    pub fn include_dir(&self) -> Utf8PathBuf {
        self.root.join("include")
    }

    /// Whether the root is a prefix such as /usr or conda's, which also holds other software.
    pub fn shares_its_prefix(&self) -> bool {
        self.root.ends_with("usr/local")
            || ["include/stdlib.h", "conda-meta"].iter().any(|sign| self.root.join(sign).exists())
    }

    pub fn at_least(&self, major: u32, minor: u32) -> bool {
        self.version >= [major, minor, 0]
    }

    /// Formats the version, as in `6.4.43484`.
    pub fn version_text(&self) -> String {
        join(self.version, ".")
    }

    /// Returns the ROCm release. If no file records it, it is HIP's major and minor version with patch level 0.
    pub fn rocm_version(&self) -> [u32; 3] {
        let read = |path| fs::read_to_string(self.root.join(path)).ok();
        let three = |text: &str| text::numbers(text).first_chunk().copied();
        let from_header = || {
            let text = read("include/rocm-core/rocm_version.h").or_else(|| read("include/rocm_version.h"))?;
            let number = |name| field(&text, name)?.parse().ok();
            Some([
                number("ROCM_VERSION_MAJOR")?,
                number("ROCM_VERSION_MINOR")?,
                number("ROCM_VERSION_PATCH")?,
            ])
        };
        let from_dpkg = || {
            let status = read("../var/lib/dpkg/status")?;
            let (_, package) = status.split_once("Package: libamdhip64-dev\n")?;
            three(package.lines().find_map(|line| line.strip_prefix("Version: "))?)
                .filter(|version| version[..2] == self.version[..2])
        };
        let recorded =
            read(".info/version").and_then(|text| three(&text)).or_else(from_header).or_else(from_dpkg);
        recorded.unwrap_or([self.version[0], self.version[1], 0])
    }
}

/// The value in a line `NAME=value` or `#define NAME value`.
fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let value = text.lines().find_map(|line| {
        line.trim_start_matches("#define").trim_start().strip_prefix(name)?.strip_prefix(['=', ' ', '\t'])
    });
    Some(value?.trim().trim_matches('"'))
}

/// Finds libamdhip64 under `root`. TheRock's core wheel has only the file with the version in its name.
pub fn runtime(root: &Utf8Path) -> Option<Utf8PathBuf> {
    ["libamdhip64.so", "libamdhip64.so.*"]
        .iter()
        .find_map(|name| LIBRARIES.iter().find_map(|dir| glob::expand(root, &format!("{dir}/{name}")).pop()))
}
