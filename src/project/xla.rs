//! `--for xla`: the ROCm root that XLA's configure step wants, and the settings that lead it there.

mod checkout;
mod components;
mod findings;

use camino::{Utf8Path, Utf8PathBuf};
use checkout::Checkout;

use super::interface::Project;
use crate::{
    config::Config,
    context::Context,
    error::{Error, Result},
    finding::Finding,
    generate::{Setup, Tree, bazel},
    target::{Mode, join},
    toolchain::discover::Toolchain,
};

/// XLA's own Bazel toolchain defines these macros, so the generated one that replaces it has to as well.
const DEFINES: &[&str] = &["TENSORFLOW_USE_ROCM=1", "__HIP_PLATFORM_AMD__", "EIGEN_USE_HIP", "USE_ROCM"];

pub struct Xla {
    pub source: Option<Utf8PathBuf>,
    /// Whether to add empty stand-ins for the ROCm components that are not installed.
    pub stand_ins: bool,
}

impl Project for Xla {
    fn source(&self) -> Option<&Utf8Path> {
        self.source.as_deref()
    }

    /// XLA names a fixed list of targets, which says nothing about what its code supports.
    fn adjust_config(&self, config: &mut Config) {
        config.replace_unless_told_otherwise();
    }

    fn prepare(&self, context: &Context, tree: &mut Tree) -> Result<Setup> {
        let checkout = self.source().map(Checkout::read).transpose()?;
        let targets = context.usable_targets()?;
        let mut toolchain = context.toolchain()?.clone();
        if context.config.host_compiler.is_none() && !checkout.as_ref().is_some_and(Checkout::takes_gcc) {
            toolchain.host_clang = Some(toolchain.clang()?.clone());
            tree.set_toolchain(&toolchain);
        }
        let rocm_path = add_root(tree, &toolchain, checkout.as_ref(), self.stand_ins)?;
        let clang = toolchain.host_clang.as_ref().unwrap_or(toolchain.clang()?);
        let gcc = Toolchain { host_clang: None, ..toolchain.clone() }.host_compiler().ok();

        let mut variables = vec![
            ("TF_NEED_ROCM", "1".to_owned()),
            ("ROCM_PATH", rocm_path.into()),
            // If this were empty, XLA's configure step would ask the machine's GPUs.
            ("TF_ROCM_AMDGPU_TARGETS", if targets.is_empty() { "gfx000".into() } else { join(targets, ",") }),
            ("CLANG_COMPILER_PATH", clang.c_driver().into()),
        ];
        variables.extend(gcc.map(|gcc| ("GCC_HOST_COMPILER_PATH", gcc.c.into())));
        let repo_env = variables.iter().map(|(name, value)| format!("--repo_env={name}={value}"));
        let bazel_flags = repo_env.chain(["--define=using_rocm_hipcc=true".into()]).collect();
        if context.config.policy.mode == Mode::Replace && !tree.pin().has_settings() {
            variables.push(("ROCWRAP_MODE", "replace".into()));
        }
        Ok(Setup {
            bazel_flags,
            variables: variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            defines: DEFINES.iter().map(|define| define.to_string()).collect(),
            findings: findings::all(context, checkout.as_ref(), self.stand_ins)?,
            ..Setup::default()
        })
    }

    fn check(&self, context: &Context) -> Result<Vec<Finding>> {
        let checkout = self.source().map(Checkout::read).transpose()?;
        // doctor reports a missing ROCm itself.
        if !context.toolchain()?.is_complete() {
            return Ok(Vec::new());
        }
        findings::all(context, checkout.as_ref(), self.stand_ins)
    }
}

/// Adds what XLA needs to the tree's root, and returns the value for XLA's `ROCM_PATH`.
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
    // Every tree but a Bazel repository already has a root at its top.
    let is_repository = !tree.has("include");
    let root = Utf8Path::new(if is_repository { bazel::ROOT } else { "" });
    if is_repository {
        bazel::add_root(tree, toolchain)?;
    } else {
        bazel::link_loops::remove(tree);
    }
    // Until late 2023, XLA's configure step looked for roctracer's library in this directory.
    tree.link_within(root.join("roctracer/lib"), root.join("lib"));
    if stand_ins {
        for component in components::missing(toolchain, checkout)? {
            component.add_stand_in(tree, root, toolchain)?;
        }
    }
    if !is_repository {
        return Ok(dir);
    }
    // XLA configures again, and copies ROCm's headers again, only when `ROCM_PATH` changes. So it gets the
    // root through a link whose name changes with the install.
    let name = format!("{root}-{}", components::digest(toolchain, stand_ins)?);
    tree.link_within(&name, root);
    Ok(dir.join(name))
}
