//! `--for xla`: the ROCm root that XLA's configure step wants, and the settings that lead it there.

mod checkout;
mod components;

use camino::{Utf8Path, Utf8PathBuf};
use checkout::Checkout;

use super::{Request, Setup};
use crate::{
    discover::Toolchain,
    error::{Error, Result},
    finding::{Finding, Severity},
    generate::{Tree, bazel},
    packages,
    target::join,
};

/// XLA's own toolchain defines these, and the generated one replaces it.
const DEFINES: &[&str] = &["TENSORFLOW_USE_ROCM=1", "__HIP_PLATFORM_AMD__", "EIGEN_USE_HIP", "USE_ROCM"];

pub fn prepare(request: &Request, tree: &mut Tree) -> Result<Setup> {
    let context = request.context;
    let checkout = request.source.as_deref().map(Checkout::read).transpose()?;
    let targets = context.usable_targets()?;
    let mut toolchain = context.toolchain()?.clone();
    if context.config.host_compiler.is_none() && !checkout.as_ref().is_some_and(Checkout::takes_gcc) {
        toolchain.host_clang = Some(toolchain.clang()?.clone());
        tree.set_toolchain(&toolchain);
    }
    let rocm_path = add_root(tree, &toolchain, checkout.as_ref(), request.stand_ins)?;
    let clang = toolchain.host_clang.as_ref().unwrap_or(toolchain.clang()?);
    let gcc = Toolchain { host_clang: None, ..toolchain.clone() }.host_compiler().ok();

    let mut variables = vec![
        ("TF_NEED_ROCM", "1".to_owned()),
        ("ROCM_PATH", rocm_path.into()),
        // Left empty, configure would ask the GPUs.
        ("TF_ROCM_AMDGPU_TARGETS", if targets.is_empty() { "gfx000".into() } else { join(targets, ",") }),
        ("CLANG_COMPILER_PATH", clang.c_driver().into()),
    ];
    variables.extend(gcc.map(|gcc| ("GCC_HOST_COMPILER_PATH", gcc.c.into())));
    let repo_env = variables.iter().map(|(name, value)| format!("--repo_env={name}={value}"));
    Ok(Setup {
        bazel_flags: repo_env.chain(["--define=using_rocm_hipcc=true".into()]).collect(),
        variables: variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        defines: DEFINES.iter().map(|define| define.to_string()).collect(),
        notes: findings(request, checkout.as_ref())?,
        ..Setup::default()
    })
}

pub fn check(request: &Request) -> Result<Vec<Finding>> {
    let checkout = request.source.as_deref().map(Checkout::read).transpose()?;
    // doctor reports a missing ROCm itself.
    if !request.context.toolchain()?.is_complete() {
        return Ok(Vec::new());
    }
    findings(request, checkout.as_ref())
}

/// Completes the tree's root, and returns the path to give XLA for it.
fn add_root(
    tree: &mut Tree,
    toolchain: &Toolchain,
    checkout: Option<&Checkout>,
    stand_ins: bool,
) -> Result<Utf8PathBuf> {
    let dir = tree.dir().to_owned();
    if let Some(odd) = dir.as_str().chars().find(|&c| c.is_whitespace() || "\"'`$\\,:;&|<>()*?".contains(c)) {
        return Err(Error::new(format!(
            "{dir} holds {odd:?}, and XLA puts ROCm's path into shell commands unquoted"
        ))
        .remedy("name another directory with --out"));
    }
    let is_repository = !tree.has("include");
    let root = Utf8Path::new(if is_repository { bazel::ROOT } else { "" });
    if is_repository {
        bazel::add_root(tree, toolchain)?;
    }
    // Until late 2023, configure looked for roctracer's library there.
    tree.link_within(root.join("roctracer/lib"), root.join("lib"));
    if stand_ins {
        for component in components::missing(toolchain, checkout)? {
            component.add_stand_in(tree, root, toolchain)?;
        }
    }
    if !is_repository {
        return Ok(dir);
    }
    // XLA configures again, and copies ROCm's headers again, only when this path changes.
    let name = format!("{root}-{}", components::digest(toolchain, stand_ins)?);
    tree.link_within(&name, root);
    Ok(dir.join(name))
}

fn findings(request: &Request, checkout: Option<&Checkout>) -> Result<Vec<Finding>> {
    let (host, toolchain) = (&request.context.host, request.context.toolchain()?);
    let hip = toolchain.hip()?;
    let mut findings = Vec::new();

    let [major, minor, patch] = hip.rocm_version();
    if let Some([oldest_major, oldest_minor]) =
        checkout.and_then(Checkout::oldest_rocm).filter(|oldest| [major, minor] < *oldest)
    {
        findings.push(Finding::new(
            "xla-rocm-too-old",
            Severity::Error,
            format!("this XLA needs ROCm {oldest_major}.{oldest_minor} or later, and {} has {major}.{minor}.{patch}", hip.root),
            "install a newer ROCm, or build an older XLA such as the branch rocm-jaxlib-v0.6.0",
        ));
    }

    let missing: Vec<_> =
        components::missing(toolchain, checkout)?.iter().map(|component| component.name).collect();
    if !missing.is_empty() {
        let (names, install) = (missing.join(", "), packages::install_hint_for(host, &missing, None));
        findings.push(if request.stand_ins {
            let cause = format!(
                "these components are empty stand-ins, and code that uses one will not compile: {names}"
            );
            Finding::new("xla-stand-ins", Severity::Warning, cause, install)
        } else {
            let cause = format!("XLA's configure step demands components that are not installed: {names}");
            let remedy = format!("{install}; or add --stand-ins to build only what does not use them");
            Finding::new("xla-missing-component", Severity::Error, cause, remedy)
        });
    }

    let absent: Vec<_> =
        ["rocprim", "hipcub"].into_iter().filter(|name| !hip.include_dir().join(name).exists()).collect();
    if !absent.is_empty() {
        let cause = format!("XLA's sort kernels need headers that are not installed: {}", absent.join(", "));
        findings.push(Finding::new(
            "xla-missing-headers",
            Severity::Warning,
            cause,
            packages::install_hint_for(host, &absent, None),
        ));
    }

    if toolchain.host_clang.is_none()
        && request.context.config.host_compiler.is_some()
        && checkout.is_some_and(|checkout| !checkout.takes_gcc())
    {
        findings.push(Finding::new(
            "xla-wants-clang",
            Severity::Warning,
            "toolchain.host_compiler names GCC, and this XLA's build flags are written for clang",
            "remove that setting, so that ROCm's clang compiles the host code too",
        ));
    }
    Ok(findings)
}
