//! Reports what aotriton's authors know about the accuracy of its kernels with a given Triton.

use super::{checkout::Checkout, kernel_compiler::KernelCompiler, targets::Targets};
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

pub fn finding(checkout: &Checkout, compiler: &KernelCompiler, targets: &Targets) -> Option<Finding> {
    let tested = TESTED.iter().find(|row| Release::parse(row.series) == Some(checkout.release.series()))?;
    let triton = match compiler {
        KernelCompiler::Local(local) => local.release()?.series(),
        KernelCompiler::Submodule(_) => Release::parse(tested.nearest)?,
        KernelCompiler::Missing(_) => return None,
    };
    let rdna3: Vec<_> =
        targets.built.iter().filter(|target| target.processor.starts_with("gfx110")).collect();
    if triton == WRONG_FOR_RDNA3 && !rdna3.is_empty() {
        let better =
            if Release::parse(tested.nearest) > Some(WRONG_FOR_RDNA3) { tested.nearest } else { "3.4" };
        return Some(Finding::new(
            "aotriton-triton-inaccurate",
            Severity::Warning,
            format!(
                "aotriton's authors got wrong results on gfx1100 from the Triton that became 3.5, which is to \
                 compile for {} here",
                join(rdna3, ", ")
            ),
            format!("name Triton {better} with --triton"),
        ));
    }
    matches!(compiler, KernelCompiler::Local(_)).then(|| {
        let cause = format!(
            "aotriton {} was checked for accuracy with commit {} of ROCm's Triton; the nearest release is {}",
            tested.series, tested.commit, tested.nearest
        );
        Finding::new("aotriton-triton-tested", Severity::Note, cause, "")
    })
}
