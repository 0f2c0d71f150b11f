//! Reports what would keep XLA from building or running on this machine.

use super::{checkout::Checkout, components};
use crate::{
    context::Context,
    error::Result,
    finding::{Finding, Severity},
    target::join,
    toolchain::{
        discover::Hip,
        packages::{Beside, install_hint_for},
    },
};

pub fn all(context: &Context, checkout: Option<&Checkout>, stand_ins: bool) -> Result<Vec<Finding>> {
    let toolchain = context.toolchain()?;
    let hip = toolchain.hip()?;
    let names_gcc = context.config.host_compiler.is_some() && toolchain.host_clang.is_none();
    let findings = [
        checkout.and_then(|checkout| old_rocm(checkout, hip)),
        checkout.and_then(|checkout| new_rocm(checkout, hip)),
        missing_components(context, hip, checkout, stand_ins)?,
        missing_headers(context, hip),
        checkout.and_then(|checkout| refused_gpus(context, checkout)),
        checkout.filter(|checkout| names_gcc && !checkout.takes_gcc()).map(|_| wants_clang()),
    ];
    Ok(findings.into_iter().flatten().collect())
}

fn old_rocm(checkout: &Checkout, hip: &Hip) -> Option<Finding> {
    let installed = hip.rocm_version();
    let oldest = checkout.oldest_rocm().filter(|oldest| installed[..2] < oldest[..])?;
    Some(Finding::new(
        "xla-rocm-too-old",
        Severity::Error,
        format!(
            "this XLA needs ROCm {} or later, and {} has {}",
            join(oldest, "."),
            hip.root,
            join(installed, ".")
        ),
        "install a newer ROCm, or build an older XLA such as the branch rocm-jaxlib-v0.6.0",
    ))
}

fn new_rocm(checkout: &Checkout, hip: &Hip) -> Option<Finding> {
    (checkout.predates_rocm_6() && hip.at_least(6, 0)).then(|| {
        Finding::new(
            "xla-rocm-too-new",
            Severity::Warning,
            "this XLA was written for ROCm 5: its kernels build, but its runtime uses names that ROCm 6 removed",
            "use XLA from jaxlib 0.4.23 or later, or ROCm 5",
        )
    })
}

fn missing_components(
    context: &Context,
    hip: &Hip,
    checkout: Option<&Checkout>,
    stand_ins: bool,
) -> Result<Option<Finding>> {
    let missing = components::missing(context.toolchain()?, checkout)?;
    let missing: Vec<_> = missing.iter().map(|component| component.name).collect();
    let names = missing.join(", ");
    let install = install(context, hip, &missing);
    Ok(match (missing.is_empty(), stand_ins) {
        (true, _) => None,
        (false, true) => Some(Finding::new(
            "xla-stand-ins",
            Severity::Warning,
            format!("these components are empty stand-ins, and code that uses one will not build: {names}"),
            install,
        )),
        (false, false) => Some(Finding::new(
            "xla-missing-component",
            Severity::Error,
            format!("XLA's configure step demands components that are not installed: {names}"),
            format!("{install}; or add --stand-ins to build only what does not use them"),
        )),
    })
}

fn missing_headers(context: &Context, hip: &Hip) -> Option<Finding> {
    let absent: Vec<_> =
        ["rocprim", "hipcub"].into_iter().filter(|name| !hip.include_dir().join(name).exists()).collect();
    (!absent.is_empty()).then(|| {
        Finding::new(
            "xla-missing-headers",
            Severity::Warning,
            format!("XLA's sort kernels need headers that are not installed: {}", absent.join(", ")),
            install(context, hip, &absent),
        )
    })
}

fn install(context: &Context, hip: &Hip, parts: &[&str]) -> String {
    install_hint_for(&context.host, parts, Beside { hip: Some(hip), llvm_major: None })
}

/// Warns of targets that XLA will refuse at run time. Its list of GPUs is in its source, so no toolchain can
/// change it.
fn refused_gpus(context: &Context, checkout: &Checkout) -> Option<Finding> {
    let mut targets = context.targets().ok()??.targets;
    targets.retain(|target| !target.is_generic() && !checkout.gpus.contains(&target.processor));
    (!checkout.gpus.is_empty() && !targets.is_empty()).then(|| {
        Finding::new(
            "xla-refuses-gpu",
            Severity::Warning,
            format!(
                "this XLA can be built for {}, but at run time it accepts only {}",
                join(targets, ", "),
                checkout.gpus.join(", ")
            ),
            "use a version of XLA that lists the GPU in kSupportedGfxVersions",
        )
    })
}

fn wants_clang() -> Finding {
    Finding::new(
        "xla-wants-clang",
        Severity::Warning,
        "toolchain.host_compiler names GCC, and this XLA's build flags are written for clang",
        "remove that setting, so that ROCm's clang compiles the host code too",
    )
}
