//! What aotriton's authors know about the accuracy of its kernels with a given Triton.

use super::{checkout::Checkout, targets::Targets};
use crate::{
    finding::{Finding, Severity},
    project::release::Release,
    target::join,
};

struct Row {
    series: &'static str,
    commit: &'static str,
    nearest: &'static str,
}

impl Row {
    const BLANK: Self = Self { series: "", commit: "", nearest: "" };
}

#[allow(clippy::needless_update, reason = "the table is generated")]
static TESTED: &[Row] = table!("aotriton.tested");

/// aotriton 0.11b gave wrong numbers and NaNs on gfx1100 with the Triton commits that led to this release.
const WRONG_FOR_RDNA3: Release = Release::new(3, 5);

fn tested(checkout: &Checkout) -> Option<&'static Row> {
    TESTED.iter().find(|row| Release::parse(row.series) == Some(checkout.release.series()))
}

/// Returns the Triton release that the commit in aotriton's submodule led to. The submodule's own version
/// number is that of the release before.
pub fn release_of_submodule(checkout: &Checkout) -> Option<Release> {
    Release::parse(tested(checkout)?.nearest)
}

/// Returns a warning if this release of Triton is known to compile wrong kernels for one of the targets.
pub fn known_fault(triton: Option<Release>, checkout: &Checkout, targets: &Targets) -> Option<Finding> {
    let rdna3: Vec<_> =
        targets.built.iter().filter(|target| target.processor.starts_with("gfx110")).collect();
    (triton?.series() == WRONG_FOR_RDNA3 && !rdna3.is_empty()).then(|| {
        let later = tested(checkout).filter(|row| Release::parse(row.nearest) > Some(WRONG_FOR_RDNA3));
        Finding::new(
            "aotriton-triton-inaccurate",
            Severity::Warning,
            format!(
                "Triton 3.5 would compile the kernels for {}, and aotriton's authors got wrong results on \
                 gfx1100 from the commits that led to that release",
                join(rdna3, ", ")
            ),
            format!("name Triton {} with --triton", later.map_or("3.4", |row| row.nearest)),
        )
    })
}

pub fn tested_with(checkout: &Checkout) -> Option<Finding> {
    let Row { series, commit, nearest } = tested(checkout)?;
    let cause = format!(
        "aotriton {series} was checked for accuracy with commit {commit} of ROCm's Triton; the nearest release \
         is {nearest}"
    );
    Some(Finding::new("aotriton-triton-tested", Severity::Note, cause, ""))
}
