//! `--for triton`: builds unpatched Triton offline, against an LLVM that is already here.

mod checkout;
mod llvm;
mod pairs;
mod prefix;
mod search;

use camino::{Utf8Path, Utf8PathBuf};
pub(super) use checkout::Checkout;

use self::{llvm::Llvm, pairs::Fit};
use super::{Request, release::Release};
use crate::{
    context::Context,
    error::{Error, Result},
    finding::{Finding, Severity},
    generate::{Setup, Tree, cmake, cmake_string, environment::Variables},
    host::Host,
    packages::install_hint,
    target::join,
    text,
};

const NEWEST: Release = Release::new(3, 8);
const OFFLINE: (&str, &str) = ("TRITON_OFFLINE_BUILD", "1");
const SETTINGS: &str = "triton/settings.cmake";
const HOOK_FILES: [(&str, &str); 4] = [
    ("hook.cmake", include_str!("../../cmake/triton/hook.cmake")),
    ("no_nvidia.cc", include_str!("../../cmake/triton/no_nvidia.cc")),
    ("optimization_level.h", include_str!("../../cmake/triton/optimization_level.h")),
    ("retained_nodes.h", include_str!("../../cmake/triton/retained_nodes.h")),
];

/// A checkout, and the LLVM to build it against if there is one.
pub(super) struct Build {
    pub checkout: Checkout,
    llvm: Option<Llvm>,
    pub fit: Finding,
}

pub fn prepare(request: &Request, tree: &mut Tree) -> Result<Setup> {
    let build = Build::requested(request)?;
    let mut setup = match &build {
        Some(build) => build.add(tree, request.context)?,
        None => Setup::default(),
    };
    // Set with no LLVM too, so that a build which starts anyway stops before it downloads one.
    if setup.variables.is_empty() {
        setup.variables = variables([OFFLINE]);
    }
    setup.variables.extend(run_time_variables(request.context)?);
    setup.notes = findings(request, build);
    Ok(setup)
}

pub fn check(request: &Request) -> Result<Vec<Finding>> {
    Ok(findings(request, Build::requested(request)?))
}

fn findings(request: &Request, build: Option<Build>) -> Vec<Finding> {
    let mut findings = Vec::new();
    match build {
        None => findings.push(Finding::new(
            "triton-no-source",
            Severity::Note,
            "no Triton checkout is named, so only running Triton is set up",
            "to build it, add --source DIR",
        )),
        Some(Build { checkout, fit, llvm }) => {
            findings.push(fit);
            findings.extend((checkout.release.series() > NEWEST).then(|| {
                let cause =
                    format!("Triton {} is newer than any that rocwrap was tried with", checkout.release);
                Finding::new(
                    "triton-newer",
                    Severity::Warning,
                    cause,
                    "if its build downloads anything, use 3.8",
                )
            }));
            findings.extend(checkout.build_requirements().filter(|_| llvm.is_some()).map(|names| {
                let cause =
                    format!("pip will download nothing, so these have to be installed: {}", join(names, " "));
                Finding::new("triton-build-requirements", Severity::Note, cause, "")
            }));
        }
    }
    if request.context.toolchain().is_ok_and(|toolchain| toolchain.lld.is_none()) {
        let cause = "there is no ld.lld, which Triton up to 3.4 runs for every kernel";
        findings.push(Finding::new(
            "triton-lld",
            Severity::Warning,
            cause,
            install_hint(&request.context.host, "lld"),
        ));
    }
    findings
}

pub(super) fn run_time_variables(context: &Context) -> Result<Variables> {
    let toolchain = context.toolchain()?;
    let lld = toolchain.lld.as_ref().map(|lld| ("TRITON_HIP_LLD_PATH".into(), lld.path.clone().into()));
    // Triton refuses any other file name.
    let runtime = Some(&toolchain.runtime()?.path).filter(|path| path.ends_with("libamdhip64.so"));
    Ok(lld.into_iter().chain(runtime.map(|path| ("TRITON_LIBHIP_PATH".into(), path.into()))).collect())
}

/// pip reads the second variable's value as that of build isolation, which would download.
pub(super) fn offline_pip() -> Variables {
    variables([
        ("PIP_NO_INDEX", "1"),
        ("PIP_NO_BUILD_ISOLATION", "0"),
        ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ])
}

fn variables<const N: usize>(pairs: [(&str, &str); N]) -> Variables {
    pairs.map(|(name, value)| (name.into(), value.into())).into()
}

impl Build {
    fn requested(request: &Request) -> Result<Option<Self>> {
        let cwd =
            || request.context.host.absolute(".").ok().filter(|cwd| Checkout::containing(cwd).is_some());
        request.source.clone().or_else(cwd).map(|dir| Self::of(&dir, request.context)).transpose()
    }

    pub fn of(dir: &Utf8Path, context: &Context) -> Result<Self> {
        let checkout = Checkout::read(dir)?;
        let (llvm, fit) = search::choose(context, &checkout)?;
        Ok(Self { checkout, llvm, fit })
    }

    /// Adds the LLVM prefix and the hook. The same settings serve pip and a direct call of CMake.
    pub fn add(&self, tree: &mut Tree, context: &Context) -> Result<Setup> {
        let Some(llvm) = &self.llvm else { return Ok(Setup::default()) };
        let (checkout, host) = (&self.checkout, &context.host);
        let clang = llvm.program("clang++").unwrap_or(context.toolchain()?.clang()?.path.clone());
        let prefix = prefix::add(tree, llvm, checkout.needs_clang.then_some(&clang));
        for (name, content) in HOOK_FILES {
            tree.file(format!("triton/{name}"), content);
        }
        // Only the profiler reads the JSON headers, but 3.8 wants their place in every build.
        let json = host.text("JSON_SYSPATH")?.map_or_else(|| host.system_path("/usr"), Utf8PathBuf::from);
        let shared = [
            ("LLVM_SYSPATH", prefix.as_str()),
            ("JSON_SYSPATH", json.as_str()),
            OFFLINE,
            ("TRITON_BUILD_PROTON", host.text("TRITON_BUILD_PROTON")?.unwrap_or("OFF")),
        ];
        let mut settings = cmake::entries(shared);
        settings.extend(cmake::entries([
            ("LLVM_LIBRARY_DIR", prefix.join("lib").as_str()),
            ("LLVM_DIR", llvm.package("llvm").as_str()),
            ("LLD_DIR", llvm.package("lld").as_str()),
            ("MLIR_DIR", prefix::mlir_package(tree, llvm)?.as_str()),
            ("TRITON_BUILD_UT", "OFF"),
            ("TRITON_CODEGEN_BACKENDS", if checkout.needs_nvidia_backend { "nvidia;amd" } else { "amd" }),
            ("CMAKE_PROJECT_triton_INCLUDE", tree.dir().join("triton/hook.cmake").as_str()),
            ("ROCWRAP_TRITON_ADAPTER", Fit::of(&checkout.pin, llvm).adapter()),
        ]));
        let script = settings
            .iter()
            .map(|(name, value)| format!("set({name} {} CACHE STRING \"\" FORCE)\n", cmake_string(value)));
        tree.file(SETTINGS, script.collect::<String>());

        let arguments = cmake_arguments(tree.dir(), host)?;
        let variables =
            [variables(shared), variables([("TRITON_APPEND_CMAKE_ARGS", &arguments)]), offline_pip()];
        Ok(Setup { variables: variables.concat(), cmake: settings, ..Setup::default() })
    }
}

/// The user's own arguments come last, so they win.
fn cmake_arguments(root: &Utf8Path, host: &Host) -> Result<String> {
    let own = shlex::split(host.text("TRITON_APPEND_CMAKE_ARGS")?.unwrap_or_default())
        .ok_or_else(|| Error::new("TRITON_APPEND_CMAKE_ARGS has a quote that is not closed"))?;
    let own = own.into_iter().filter(|word| !(word.starts_with("-C") && word.ends_with(SETTINGS)));
    Ok(text::shown([format!("-C{}", root.join(SETTINGS))].into_iter().chain(own)))
}
