//! Chooses the Triton that compiles aotriton's kernels, and tells aotriton's build where it is.

use camino::Utf8Path;

use super::{accuracy, checkout::Checkout, python::LocalTriton, targets::Targets};
use crate::{
    context::Context,
    error::Result,
    finding::{Finding, Severity},
    generate::{Setup, Tree, cmake, cmake_syntax::assignments},
    project::{release::Release, triton},
    target::join,
};

static OLDEST_TRITON: &str = table!("aotriton.oldest_triton");
const SITE: &str = "aotriton/site";

pub enum KernelCompiler {
    Local(LocalTriton),
    Submodule(Box<triton::Build>),
    /// There is no usable Triton. The finding says why, and CMake stops with its text.
    Missing(Finding),
}

impl KernelCompiler {
    /// A Triton that the user has `named` is always taken. Otherwise the submodule comes first, if an LLVM here
    /// is known to fit it, because aotriton is tuned with that Triton. Then come the Tritons on this machine,
    /// and last the submodule with an LLVM that may not fit. Any that is known to give wrong results is skipped.
    pub fn choose(
        named: Option<&Utf8Path>,
        checkout: &Checkout,
        targets: &Targets,
        context: &Context,
    ) -> Result<Self> {
        if let Some(path) = named {
            return LocalTriton::named(path).map(Self::Local);
        }
        let dir = checkout.dir.join("third_party/triton");
        let submodule =
            triton::Checkout::containing(&dir).map(|dir| triton::Build::of(dir, context)).transpose()?;
        let mut candidates: Vec<_> =
            LocalTriton::find_all(&context.host).into_iter().map(Self::Local).collect();
        let mut submodule_problem = "third_party/triton is empty".to_owned();
        if let Some(build) = submodule {
            match build.fit.severity {
                Severity::Note => candidates.insert(0, Self::Submodule(build.into())),
                Severity::Warning => candidates.push(Self::Submodule(build.into())),
                Severity::Error => submodule_problem = format!("in third_party/triton, {}", build.fit.cause),
            }
        }
        let mut skipped = None;
        for candidate in candidates {
            match candidate.known_fault(checkout, targets) {
                None => return Ok(candidate),
                fault => skipped = fault,
            }
        }
        Ok(Self::Missing(match skipped {
            Some(fault) => Finding {
                severity: Severity::Error,
                remedy: format!("{}, or name 3.5 there to use it all the same", fault.remedy),
                ..fault
            },
            // This is only a warning, because the user may still give CMake a Triton or ask it for no-image mode.
            None => Finding::new(
                "aotriton-triton-missing",
                Severity::Warning,
                format!(
                    "there is no Triton to compile the kernels: none is installed or in PIP_FIND_LINKS, and \
                     {submodule_problem}"
                ),
                "name a Triton wheel or Python environment with --triton, or give CMake -DAOTRITON_NOIMAGE_MODE=ON",
            ),
        }))
    }

    /// Says which Triton compiles the kernels, and what is known of its accuracy.
    pub fn findings(&self, checkout: &Checkout, targets: &Targets) -> Vec<Finding> {
        let tested_with = || accuracy::tested_with(checkout).filter(|_| matches!(self, Self::Local(_)));
        [self.description()]
            .into_iter()
            .chain(self.known_fault(checkout, targets).or_else(tested_with))
            .collect()
    }

    fn known_fault(&self, checkout: &Checkout, targets: &Targets) -> Option<Finding> {
        let release = match self {
            Self::Local(local) => local.release(),
            Self::Submodule(_) => accuracy::release_of_submodule(checkout),
            Self::Missing(_) => None,
        };
        accuracy::known_fault(release, checkout, targets)
    }

    fn description(&self) -> Finding {
        match self {
            Self::Local(local)
                if local.release().is_some_and(|release| Some(release) < Release::parse(OLDEST_TRITON)) =>
            {
                Finding::new(
                    "aotriton-triton-old",
                    Severity::Warning,
                    format!("{} is too old to compile aotriton's kernels", local.path()),
                    format!("name Triton {OLDEST_TRITON} or later with --triton"),
                )
            }
            Self::Local(local) => Finding::new(
                "aotriton-triton",
                Severity::Note,
                format!("the kernels are compiled by {}", local.path()),
                "",
            ),
            Self::Submodule(build) => Finding {
                cause: format!("building third_party/triton: {}", build.fit.cause),
                ..build.fit.clone()
            },
            Self::Missing(finding) => finding.clone(),
        }
    }

    /// Adds what this Triton needs to the tree and the setup. Returns the lines that tell
    /// `cmake/aotriton/hook.cmake` where Triton is.
    pub fn add(
        &self,
        tree: &mut Tree,
        context: &Context,
        checkout: &Checkout,
        setup: &mut Setup,
    ) -> Result<String> {
        Ok(match self {
            Self::Local(LocalTriton::Wheel(wheel)) if checkout.takes_wheel => {
                setup.cmake.extend(cmake::entries([("AOTRITON_USE_LOCAL_TRITON_WHEEL", wheel.as_str())]));
                String::new()
            }
            Self::Local(LocalTriton::Wheel(wheel)) => {
                assignments([("_rocwrap_triton_package", wheel.as_str())])
            }
            // aotriton's option for an installed Triton sees only the base interpreter's packages, never
            // those of a virtual environment. So the package is linked into a directory that the hook puts on
            // Python's path.
            Self::Local(LocalTriton::Installed { python, package, metadata }) => {
                for path in [package, metadata] {
                    tree.link(format!("{SITE}/{}", path.file_name().unwrap_or_default()), path);
                }
                setup.cmake.extend(cmake::entries([("Python3_EXECUTABLE", python.as_str())]));
                let python_string = serde_json::json!(tree.dir().join(SITE)).to_string();
                assignments([("_rocwrap_triton_site", &python_string)])
            }
            Self::Submodule(build) => {
                let variables = build.add(tree, context)?.variables;
                let words = variables
                    .iter()
                    .map(|(name, value)| format!("{name}={}", value.display()).replace(';', "\\;"));
                assignments([
                    ("_rocwrap_triton_package", build.checkout.package().as_str()),
                    ("_rocwrap_triton_variables", &join(words, ";")),
                ])
            }
            Self::Missing(Finding { cause, remedy, .. }) => {
                assignments([("_rocwrap_no_triton", &format!("{cause}; {remedy}"))])
            }
        })
    }
}
