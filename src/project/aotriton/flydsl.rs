//! Checks for FlyDSL, a second kernel compiler that late versions of aotriton 0.14 use. The build needs both
//! a wheel of it and a clone of its repository, which holds shared kernels.

use camino::Utf8Path;

use super::python;
use crate::{
    error::Result,
    finding::{Finding, Severity},
    sys::{host::Host, text},
};

/// These two are CMake variables of aotriton's. rocwrap sets each from the environment variable of the same
/// name.
pub const WHEEL: &str = "AOTRITON_USE_LOCAL_FLYDSL_WHEEL";
pub const KERNEL_ROOT: &str = "AOTRITON_FLYDSL_KERNEL_ROOT";

/// The versions of FlyDSL that an aotriton checkout asks for.
pub struct FlyDsl {
    pub kernel_tag: String,
    requirement: String,
    /// The LLVM that the wheel must be built against. If there is one, the published wheel cannot be used.
    llvm: Option<String>,
}

impl FlyDsl {
    pub fn read(checkout: &Utf8Path) -> Result<Option<Self>> {
        let version_of = |name: &str| -> Result<Option<String>> {
            let text =
                text::read(checkout.join(format!("third_party/flydsl-{name}.txt")))?.unwrap_or_default();
            Ok(text
                .lines()
                .map(str::trim)
                .find(|line| !line.is_empty() && !line.starts_with('#'))
                .map(str::to_owned))
        };
        let Some(kernel_tag) = version_of("kernel")? else { return Ok(None) };
        Ok(Some(Self {
            kernel_tag,
            requirement: version_of("compiler")?.unwrap_or_default(),
            llvm: version_of("llvm")?,
        }))
    }

    pub fn missing(&self, host: &Host) -> Vec<Finding> {
        let wheel = match &self.llvm {
            _ if host.var(WHEEL).is_some() => None,
            Some(llvm) => Some((
                format!("aotriton needs a FlyDSL wheel that is built against the LLVM {llvm}"),
                format!("build one with aotriton's .ci/build_flydsl_wheel.sh and set {WHEEL}=FILE"),
            )),
            None if python::not_offered(host, &["flydsl".into()]).is_empty() => None,
            None => Some((
                format!("aotriton would download the wheel {}", self.requirement),
                format!("put it in a directory of PIP_FIND_LINKS, or set {WHEEL}=FILE"),
            )),
        };
        let kernels = host.var(KERNEL_ROOT).is_none().then(|| {
            let remedy = format!("clone it at the tag {} and set {KERNEL_ROOT}=DIR", self.kernel_tag);
            ("aotriton would clone the repository ROCm/FlyDSL".to_owned(), remedy)
        });
        let missing = wheel.into_iter().chain(kernels);
        missing
            .map(|(cause, remedy)| Finding::new("aotriton-flydsl", Severity::Warning, cause, remedy))
            .collect()
    }
}
