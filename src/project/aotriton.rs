//! `--for aotriton`. aotriton's kernels are compiled by Triton and not by a HIP compiler, so rocwrap cannot
//! rewrite its commands. It sets aotriton's CMake variables instead, and adds a CMake hook that keeps the
//! build offline.

mod accuracy;
mod checkout;
mod flydsl;
mod kernel_compiler;
mod python;
mod targets;

use camino::{Utf8Path, Utf8PathBuf};

use self::{checkout::Checkout, kernel_compiler::KernelCompiler, targets::Targets};
use super::{
    interface::{Project, ToolchainFile},
    release::Release,
    triton,
};
use crate::{
    context::Context,
    error::Result,
    finding::{Finding, Severity},
    generate::{
        Setup, Tree, cmake,
        cmake_syntax::{assignments, switch},
    },
    sys::{glob, host::Host, text},
    target::join,
    toolchain::packages::install_hint,
};

static AITER_TARGETS: &[&str] = table!("aotriton.aiter_targets");

const NEWEST: Release = Release::new(0, 14);
const AITER: &str = "AITER_SOURCE_DIR";

/// A checkout, with the targets to build it for and the Triton that compiles its kernels.
struct Build {
    checkout: Checkout,
    targets: Targets,
    /// `None` if aotriton supports none of the targets, and is built without kernels ("no-image mode").
    compiler: Option<KernelCompiler>,
}

pub struct Aotriton {
    source: Option<Utf8PathBuf>,
    /// The Triton wheel or Python environment that the user has named to compile the kernels.
    triton: Option<Utf8PathBuf>,
}

impl Aotriton {
    /// Without a `source`, the working directory is used if it is a checkout of aotriton.
    pub fn new(source: Option<Utf8PathBuf>, triton: Option<Utf8PathBuf>, host: &Host) -> Self {
        let here = || host.absolute(".").ok().filter(|dir| Checkout::read(dir).is_ok());
        Self { source: source.or_else(here), triton }
    }
}

impl Project for Aotriton {
    fn source(&self) -> Option<&Utf8Path> {
        self.source.as_deref()
    }

    fn toolchain_file(&self) -> ToolchainFile {
        ToolchainFile::Required
    }

    fn files_depend_on_targets(&self) -> bool {
        true
    }

    fn prepare(&self, context: &Context, tree: &mut Tree) -> Result<Setup> {
        let build = Build::of(self, context)?;
        let (checkout, host) = (&build.checkout, &context.host);
        let mut setup = Setup {
            cmake: cmake::entries([
                ("AOTRITON_TARGET_ARCH", &build.targets.setting(&checkout.supported)),
                ("AOTRITON_NOIMAGE_MODE", switch(build.compiler.is_none())),
                // With a timeout, a kernel that fails to compile becomes an empty file and the build passes.
                ("AOTRITON_GPU_BUILD_TIMEOUT", "0"),
                // The bindings serve aotriton's own tests, and need PyTorch or a submodule.
                ("AOTRITON_NO_PYTHON", "ON"),
                ("CMAKE_PROJECT_AOTriton_INCLUDE", tree.dir().join("aotriton/hook.cmake").as_str()),
            ]),
            variables: [triton::offline_pip(), triton::run_time_variables(context)?].concat(),
            findings: build.findings(context),
            ..Setup::default()
        };
        for name in [AITER, flydsl::WHEEL, flydsl::KERNEL_ROOT] {
            if let Some(path) = host.var(name) {
                setup.cmake.push((name.into(), host.absolute(path)?.into()));
            }
        }
        let wheel_dirs = python::wheel_dirs(host);
        if !wheel_dirs.is_empty() {
            setup.variables.push((
                "PIP_FIND_LINKS".into(),
                join(wheel_dirs.iter().map(python::as_find_link), " ").into(),
            ));
        }
        if !checkout.dir.join(".git").exists() {
            // Without these two variables, aotriton asks git for its commit. That fails, or gives the commit of a
            // repository further up.
            let unset = ["AOTRITON_CI_SUPPLIED_SHA1", "AOTRITON_GIT_TREESHA1"]
                .into_iter()
                .filter(|name| host.var(name).is_none());
            setup.variables.extend(unset.map(|name| (name.into(), "unknown".into())));
        }

        let lld = context.toolchain()?.lld.as_ref().map(|lld| serde_json::json!(lld.path).to_string());
        let mut pinned = assignments([
            ("_rocwrap_triton_lld", lld.as_deref().unwrap_or_default()),
            ("_rocwrap_needs_gnu_ld", switch(checkout.has_linker_script)),
            ("_rocwrap_aiter_tag", checkout.aiter_tag.as_deref().unwrap_or_default()),
            ("_rocwrap_flydsl_tag", checkout.flydsl.as_ref().map_or("", |flydsl| &flydsl.kernel_tag)),
            ("_rocwrap_aiter_targets", &AITER_TARGETS.join(";")),
        ]);
        match &build.compiler {
            Some(compiler) => pinned += &compiler.add(tree, context, checkout, &mut setup)?,
            None => {
                pinned +=
                    &assignments([("_rocwrap_no_triton", "aotriton supports none of the configured targets")])
            }
        }
        tree.file("aotriton/pinned.cmake", pinned);
        tree.file("aotriton/hook.cmake", include_str!("../../cmake/aotriton/hook.cmake"));
        Ok(setup)
    }

    fn check(&self, context: &Context) -> Result<Vec<Finding>> {
        if self.source.is_none() {
            let cause = "no aotriton checkout is named, so its targets, Triton and downloads are not checked";
            let note = Finding::new("aotriton-no-source", Severity::Note, cause, "add --source DIR");
            return Ok(old_hip(context).into_iter().chain([note]).collect());
        }
        Ok(Build::of(self, context)?.findings(context))
    }
}

fn old_hip(context: &Context) -> Option<Finding> {
    let hip = context.toolchain().ok()?.hip.as_ref()?;
    let header = text::read(hip.include_dir().join("hip/hip_runtime_api.h")).ok()??;
    (!header.contains("hipStreamGetDevice")).then(|| {
        let cause = format!(
            "HIP {} lacks hipStreamGetDevice, so aotriton's library will not compile",
            hip.version_text()
        );
        Finding::new("aotriton-hip-old", Severity::Warning, cause, "use a newer ROCm; 6.4 is known to work")
    })
}

impl Build {
    fn of(project: &Aotriton, context: &Context) -> Result<Self> {
        let checkout = match project.source() {
            Some(dir) => Checkout::read(dir)?,
            None => Checkout::read(&context.host.absolute(".")?)
                .map_err(|error| error.remedy("name aotriton's checkout with --source"))?,
        };
        let configured = context.targets()?.ok_or_else(crate::target::no_target)?.targets;
        let targets = Targets::new(&configured, &checkout.supported);
        let compiler = (!targets.built.is_empty())
            .then(|| KernelCompiler::choose(project.triton.as_deref(), &checkout, &targets, context))
            .transpose()?;
        Ok(Self { checkout, targets, compiler })
    }

    fn findings(&self, context: &Context) -> Vec<Finding> {
        let host = &context.host;
        let mut findings =
            Vec::from_iter(self.checkout.release.warn_if_after(NEWEST, "aotriton", "aotriton-newer"));
        findings.extend(old_hip(context));
        findings.extend(self.targets.finding(&self.checkout));
        if let Some(compiler) = &self.compiler {
            findings.extend(compiler.findings(&self.checkout, &self.targets));
            findings.extend(self.missing_aiter(host));
            findings.extend(self.checkout.flydsl.iter().flat_map(|flydsl| flydsl.missing(host)));
        }
        findings.extend(self.missing_wheels(host));
        findings.extend(self.missing_linker(host));
        findings
    }

    fn missing_wheels(&self, host: &Host) -> Option<Finding> {
        let missing = python::not_offered(host, &self.checkout.requirements);
        let requirements = self.checkout.dir.join("requirements.txt");
        (!missing.is_empty()).then(|| {
            Finding::new(
                "aotriton-wheels",
                Severity::Warning,
                format!("aotriton would download {}, and no directory in PIP_FIND_LINKS has them", missing.join(", ")),
                format!(
                    "with the Python that builds it, run `pip download -d DIR -r {}` once, and set PIP_FIND_LINKS=DIR",
                    text::shown([requirements])
                ),
            )
        })
    }

    fn missing_aiter(&self, host: &Host) -> Option<Finding> {
        let needing: Vec<_> = self
            .targets
            .built
            .iter()
            .filter(|target| AITER_TARGETS.contains(&target.processor.as_str()))
            .collect();
        let submodule = self.checkout.dir.join("third_party/aiter");
        let remedy = match &self.checkout.aiter_tag {
            _ if needing.is_empty() => return None,
            Some(_) if host.var(AITER).is_some() => return None,
            Some(tag) => format!("clone it at the tag {tag} and set {AITER}=DIR"),
            None if submodule.is_dir() && glob::expand(&submodule, "*").is_empty() => {
                "run `git submodule update --init third_party/aiter`".into()
            }
            None => return None,
        };
        let cause = format!("some kernels for {} come from the repository ROCm/aiter", join(needing, ", "));
        Some(Finding::new("aotriton-aiter", Severity::Warning, cause, remedy))
    }

    fn missing_linker(&self, host: &Host) -> Option<Finding> {
        (self.checkout.has_linker_script && host.on_path("ld.bfd").next().is_none()).then(|| {
            let cause = format!(
                "lld rejects the linker script of aotriton {}, and there is no ld.bfd",
                self.checkout.release
            );
            Finding::new("aotriton-linker", Severity::Error, cause, install_hint(host, "binutils"))
        })
    }
}
