//! What a checkout of XLA asks of ROCm. It is read from the configure step's own text, since XLA
//! has no version number and each release branch asks for something else.

use camino::Utf8Path;

use crate::{
    error::{Error, Result},
    sys::text,
};

/// The directories that may hold the configure step: in XLA since 2025, in older XLA, and in TensorFlow.
const PLACES: &[&str] =
    &["third_party/gpus", "third_party/tsl/third_party/gpus", "third_party/xla/third_party/gpus"];

const GPU_LISTS: &[&str] =
    &["xla/stream_executor/rocm/rocm_compute_capability.h", "xla/stream_executor/device_description.h"];

pub struct Checkout {
    /// The text of rocm_configure.bzl, which looks for libraries and the host compiler.
    rule: String,
    /// The text of find_rocm_config.py, which reads version headers.
    finder: String,
    /// The GPUs that XLA accepts when it runs; empty if the list was not found.
    pub gpus: Vec<String>,
}

impl Checkout {
    pub fn read(source: &Utf8Path) -> Result<Self> {
        for dir in PLACES.iter().map(|place| source.join(place)) {
            if let Some(rule) = text::read(dir.join("rocm_configure.bzl"))? {
                return Ok(Self {
                    rule,
                    finder: text::read(dir.join("find_rocm_config.py"))?.unwrap_or_default(),
                    gpus: accepted_gpus(source),
                });
            }
        }
        Err(Error::new(format!(
            "{source} is not a checkout of XLA: no rocm_configure.bzl is in {}",
            PLACES.join(", ")
        ))
        .remedy("give --source the top directory of XLA, or leave it out"))
    }

    pub fn demands_header(&self, header: &str) -> bool {
        self.finder.contains(&format!("include/{header}"))
    }

    /// rocm_configure.bzl lists each library as a tuple that starts with its name. A last item `True` marks
    /// it as optional.
    pub fn demands_library(&self, name: &str) -> bool {
        let start = format!("(\"{name}\", ");
        self.rule.lines().any(|line| line.contains(&start) && !line.contains(", True)"))
    }

    pub fn takes_gcc(&self) -> bool {
        self.rule.contains("target_cc_name = \"gcc\"")
    }

    /// An XLA that defines only `__HIP_PLATFORM_HCC__` was written for ROCm 5. ROCm 6 removed that macro,
    /// along with names that such an XLA's runtime uses.
    pub fn predates_rocm_6(&self) -> bool {
        self.rule.contains("-D__HIP_PLATFORM_HCC__") && !self.rule.contains("-D__HIP_PLATFORM_AMD__")
    }

    pub fn oldest_rocm(&self) -> Option<[u32; 2]> {
        let version = self.finder.split_once("requires ROCm ")?.1.split_whitespace().next()?;
        text::numbers(version).first_chunk().copied()
    }
}

fn accepted_gpus(source: &Utf8Path) -> Vec<String> {
    let headers: String = GPU_LISTS.iter().filter_map(|file| text::read(source.join(file)).ok()?).collect();
    let list = headers.split_once("kSupportedGfxVersions[]").and_then(|(_, rest)| rest.split('}').next());
    list.unwrap_or_default().split('"').filter(|word| word.starts_with("gfx")).map(str::to_owned).collect()
}
