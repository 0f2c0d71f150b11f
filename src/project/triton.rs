//! `--for triton`: builds unpatched Triton offline, against an LLVM that is already here.

mod bridge;
mod build_tools;
mod checkout;
mod llvm;
mod need;
mod pairs;
mod prefix;
mod search;

use camino::{Utf8Path, Utf8PathBuf};
pub(super) use checkout::Checkout;

use self::search::Choice;
use super::{interface::Project, release::Release};
use crate::{
    context::Context,
    error::{Error, Result},
    finding::{Finding, Severity},
    generate::{Setup, Tree, cmake, cmake_syntax::cmake_string, environment::Variables},
    sys::{host::Host, text},
    toolchain::packages::install_hint,
};

const NEWEST: Release = Release::new(3, 8);
const OFFLINE: (&str, &str) = ("TRITON_OFFLINE_BUILD", "1");
const CODE_GENERATOR: &str = "TRITON_AMD_CODEGEN_PATH";
const SETTINGS: &str = "triton/settings.cmake";
const PATCH: &str = "triton/bridge.patch";
const HOOK_FILES: [(&str, &str); 2] = [
    ("hook.cmake", include_str!("../../cmake/triton/hook.cmake")),
    ("no_nvidia.cc", include_str!("../../cmake/triton/no_nvidia.cc")),
];

/// A checkout, and the LLVM to build it against if there is one.
pub(super) struct Build {
    pub checkout: Checkout,
    choice: Option<Choice>,
    pub fit: Finding,
}

pub struct Triton {
    source: Option<Utf8PathBuf>,
}

impl Triton {
    /// Without a `source`, the working directory is used if it is a checkout of Triton.
    pub fn new(source: Option<Utf8PathBuf>, host: &Host) -> Self {
        let here = || host.absolute(".").ok().filter(|dir| Checkout::containing(dir).is_some());
        Self { source: source.or_else(here) }
    }

    fn build(&self, context: &Context) -> Result<Option<Build>> {
        self.source().map(|dir| Build::of(dir, context)).transpose()
    }
}

impl Project for Triton {
    fn source(&self) -> Option<&Utf8Path> {
        self.source.as_deref()
    }

    fn prepare(&self, context: &Context, tree: &mut Tree) -> Result<Setup> {
        let build = self.build(context)?;
        let mut setup = match &build {
            Some(build) => build.add(tree, context)?,
            None => Setup::default(),
        };
        // Triton is kept offline even if no LLVM was found, so that a build that starts anyway fails and does not
        // download one.
        if setup.variables.is_empty() {
            setup.variables = variables([OFFLINE]);
        }
        setup.variables.extend(run_time_variables(context)?);
        setup.findings.splice(..0, findings(context, build));
        Ok(setup)
    }

    fn check(&self, context: &Context) -> Result<Vec<Finding>> {
        Ok(findings(context, self.build(context)?))
    }
}

fn findings(context: &Context, build: Option<Build>) -> Vec<Finding> {
    let mut findings = Vec::new();
    match build {
        None => findings.push(Finding::new(
            "triton-no-source",
            Severity::Note,
            "no Triton checkout is named, so only running Triton is set up",
            "to build it, add --source DIR",
        )),
        Some(Build { checkout, fit, choice }) => {
            findings.push(fit);
            findings.extend(checkout.release.warn_if_after(NEWEST, "Triton", "triton-newer"));
            findings.extend(missing_code_generator(&checkout, &context.host));
            findings.extend(choice.and_then(|_| build_tools::missing(&checkout, &context.host)));
        }
    }
    if context.toolchain().is_ok_and(|toolchain| toolchain.lld.is_none()) {
        let cause = "there is no ld.lld, which Triton up to 3.4 runs for every kernel";
        findings.push(Finding::new(
            "triton-lld",
            Severity::Warning,
            cause,
            install_hint(&context.host, "lld"),
        ));
    }
    findings
}

fn missing_code_generator(checkout: &Checkout, host: &Host) -> Option<Finding> {
    let is_needed = checkout.dir.join("third_party/amd/backend/codegen").is_dir();
    (is_needed && host.var(CODE_GENERATOR).is_none()).then(|| {
        let commit = checkout.code_generator_commit.as_deref().unwrap_or("in cmake/amd-llvm-info.json");
        Finding::new(
            "triton-amd-codegen",
            Severity::Warning,
            format!("Triton {} would download libtriton_amd_codegen.so, which generates AMD's code", checkout.release),
            format!(
                "build third_party/amd/backend/codegen with CMake, against the static libraries of LLVM commit \
                 {commit}, and set {CODE_GENERATOR}=FILE"
            ),
        )
    })
}

/// Returns the variables by which an installed Triton finds ld.lld and the HIP runtime.
pub(super) fn run_time_variables(context: &Context) -> Result<Variables> {
    let toolchain = context.toolchain()?;
    let lld = toolchain.lld.as_ref().map(|lld| ("TRITON_HIP_LLD_PATH".into(), lld.path.clone().into()));
    // Triton refuses a `TRITON_LIBHIP_PATH` that ends in any other file name.
    let runtime = Some(&toolchain.runtime()?.path).filter(|path| path.ends_with("libamdhip64.so"));
    Ok(lld.into_iter().chain(runtime.map(|path| ("TRITON_LIBHIP_PATH".into(), path.into()))).collect())
}

/// Returns the variables that keep pip from downloading. Despite its name, `PIP_NO_BUILD_ISOLATION=0` turns
/// build isolation off: pip takes the value for that of the option `build_isolation`.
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
    pub fn of(dir: &Utf8Path, context: &Context) -> Result<Self> {
        let checkout = Checkout::read(dir)?;
        let (choice, fit) = search::choose(context, &checkout)?;
        Ok(Self { checkout, choice, fit })
    }

    /// Adds the LLVM prefix, the hook and the bridge. The same settings serve pip and a direct call of CMake.
    pub fn add(&self, tree: &mut Tree, context: &Context) -> Result<Setup> {
        let Some(Choice { llvm, bridged }) = &self.choice else { return Ok(Setup::default()) };
        let (checkout, host) = (&self.checkout, &context.host);
        let clang = llvm.program("clang++").unwrap_or(context.toolchain()?.clang()?.path.clone());
        let prefix = prefix::add(tree, llvm, checkout.needs_clang.then_some(&clang));
        for (name, content) in HOOK_FILES {
            tree.file(format!("triton/{name}"), content);
        }
        // Only Triton's profiler reads the JSON headers, but 3.8 demands `JSON_SYSPATH` in every offline
        // build.
        let json = host.text("JSON_SYSPATH")?.map_or_else(|| host.system_path("/usr"), Utf8PathBuf::from);
        let shared = [
            ("LLVM_SYSPATH", prefix.as_str()),
            ("JSON_SYSPATH", json.as_str()),
            OFFLINE,
            ("TRITON_BUILD_PROTON", host.text("TRITON_BUILD_PROTON")?.unwrap_or("OFF")),
        ];
        let mut shadow = None;
        if let Some((bridge, sources)) = bridged {
            shadow = Some(bridge::shadow::add(tree, &checkout.dir, sources)?);
            bridge::shadow::add_checksums(tree, sources, bridge.silent_tokens());
            tree.file(PATCH, bridge.patch(sources));
        }
        let mut settings = cmake::entries(shared);
        settings.extend(cmake::entries([
            ("LLVM_LIBRARY_DIR", prefix.join("lib").as_str()),
            ("LLVM_DIR", llvm.package("llvm").as_str()),
            ("LLD_DIR", llvm.package("lld").as_str()),
            ("MLIR_DIR", prefix::mlir_package(tree, llvm)?.as_str()),
            ("TRITON_BUILD_UT", "OFF"),
            ("TRITON_CODEGEN_BACKENDS", if checkout.needs_nvidia_backend { "nvidia;amd" } else { "amd" }),
            ("CMAKE_PROJECT_triton_INCLUDE", tree.dir().join("triton/hook.cmake").as_str()),
            ("ROCWRAP_TRITON_CHECKOUT", checkout.dir.as_str()),
            ("ROCWRAP_TRITON_SHADOW", shadow.as_ref().map_or("", |dir| dir.as_str())),
        ]));
        let script = settings
            .iter()
            .map(|(name, value)| format!("set({name} {} CACHE STRING \"\" FORCE)\n", cmake_string(value)));
        tree.file(SETTINGS, script.collect::<String>());

        let arguments = cmake_arguments(tree.dir(), shadow.as_deref(), host)?;
        let variables =
            [variables(shared), variables([("TRITON_APPEND_CMAKE_ARGS", &arguments)]), offline_pip()];
        let note = shadow.map(|shadow| {
            let cause = format!("CMake builds {shadow}; its edits are also in {}", tree.dir().join(PATCH));
            Finding::new("triton-bridge", Severity::Note, cause, "")
        });
        let findings = note.into_iter().collect();
        Ok(Setup { variables: variables.concat(), cmake: settings, findings, ..Setup::default() })
    }
}

/// Returns the value of `TRITON_APPEND_CMAKE_ARGS`. The user's own arguments come last, so that they win.
fn cmake_arguments(root: &Utf8Path, shadow: Option<&Utf8Path>, host: &Host) -> Result<String> {
    let own = shlex::split(host.text("TRITON_APPEND_CMAKE_ARGS")?.unwrap_or_default())
        .ok_or_else(|| Error::new("TRITON_APPEND_CMAKE_ARGS has a quote that is not closed"))?;
    let is_from_earlier_run = |word: &String| {
        (word.starts_with("-C") && word.ends_with(SETTINGS))
            || (word.starts_with('-') && word.ends_with(bridge::shadow::SHADOW))
    };
    let mut arguments = vec![format!("-C{}", root.join(SETTINGS))];
    if let Some(shadow) = shadow {
        // CMake takes the last source directory that it is given, so this `-S` wins over setup.py's. Setting
        // `CMAKE_HOME_DIRECTORY` lets an existing build directory change to the new source directory.
        arguments.extend([format!("-S{shadow}"), format!("-DCMAKE_HOME_DIRECTORY:INTERNAL={shadow}")]);
    }
    arguments.extend(own.into_iter().filter(|word| !is_from_earlier_run(word)));
    Ok(text::shown(arguments))
}
