//! Chooses the Triton that compiles aotriton's kernels, and tells aotriton's build where it is.

use camino::Utf8Path;

use super::{checkout::Checkout, python::LocalTriton};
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
    /// There is no usable Triton. The text says why the submodule cannot be built.
    Missing(String),
}

impl KernelCompiler {
    /// A Triton that the user has `named` comes first. Next is the submodule, if an LLVM here is known to fit
    /// it, because aotriton is tuned with that Triton. Then comes an installed Triton, and last the submodule
    /// with an LLVM that may not fit.
    pub fn choose(named: Option<&Utf8Path>, checkout: &Checkout, context: &Context) -> Result<Self> {
        if let Some(path) = named {
            return LocalTriton::named(path).map(Self::Local);
        }
        let dir = checkout.dir.join("third_party/triton");
        let submodule =
            triton::Checkout::containing(&dir).map(|dir| triton::Build::of(dir, context)).transpose()?;
        Ok(match (submodule, LocalTriton::find(&context.host)) {
            (Some(build), _) if build.fit.severity == Severity::Note => Self::Submodule(build.into()),
            (_, Some(local)) => Self::Local(local),
            (Some(build), None) if build.fit.severity == Severity::Warning => Self::Submodule(build.into()),
            (Some(build), None) => Self::Missing(format!("in third_party/triton, {}", build.fit.cause)),
            (None, None) => Self::Missing("third_party/triton is empty".into()),
        })
    }

    pub fn finding(&self) -> Finding {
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
            // This is only a warning, because the user may still ask CMake for no-image mode.
            Self::Missing(why) => Finding::new(
                "aotriton-triton-missing",
                Severity::Warning,
                format!(
                    "there is no Triton to compile the kernels: none is installed or in PIP_FIND_LINKS, and {why}"
                ),
                "name a Triton wheel or Python environment with --triton, or give CMake -DAOTRITON_NOIMAGE_MODE=ON",
            ),
        }
    }

    /// Returns the lines that tell `cmake/aotriton/hook.cmake` where Triton is.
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
            Self::Missing(_) => {
                let Finding { cause, remedy, .. } = self.finding();
                assignments([("_rocwrap_no_triton", &format!("{cause}; {remedy}"))])
            }
        })
    }
}
