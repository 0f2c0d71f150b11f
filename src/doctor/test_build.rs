//! The test build: compiles and links a small program for each target, and checks the GPU code in the result.

use std::{
    fs,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
};

use serde::Serialize;

use crate::{
    cmdline::run,
    context::Context,
    error::{Error, Result},
    finding::{Finding, Severity},
    inspect,
    sys::{host::Host, workers::Workers},
    target::{Item, Policy, Target, join},
    toolchain::discover::Toolchain,
    wrapper::persona::Persona,
};

/// The program uses the C++ library in host and GPU code, the device libraries and the HIP runtime.
pub const PROGRAM: &str = r#"#include <hip/hip_runtime.h>
#include <cmath>
#include <vector>
__global__ void wave(float *values) { values[threadIdx.x] = std::sin(values[threadIdx.x]); }
int main() {
  std::vector<float> values(64);
  wave<<<1, 64>>>(values.data());
  return hipDeviceSynchronize() != hipSuccess;
}
"#;

/// If no target is set, the test build uses the first of these that the toolchain supports.
const SAMPLES: &[&str] = &["gfx1030", "gfx906", "gfx1100"];
const SHOWN_LINES: usize = 6;

#[derive(Serialize)]
pub struct TestBuild {
    pub target: Target,
    /// What went wrong, if anything did.
    pub error: Option<String>,
}

pub fn run(
    context: &Context,
    targets: Option<&[Target]>,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Vec<TestBuild>> {
    let targets = buildable(context.toolchain()?, targets);
    let (host, started) = (&context.host, AtomicUsize::new(0));
    let test_builds = Workers::on_all_cores().map(&targets, |target| {
        let number = started.fetch_add(1, Ordering::Relaxed) + 1;
        progress(&format!("compiling and linking a kernel for {target} ({number} of {})", targets.len()));
        let dir = tempfile::tempdir().map_err(|error| Error::io("create", "a temporary directory", error))?;
        Ok(TestBuild {
            target: target.clone(),
            error: build(target, dir.path(), host).err().map(|error| error.cause),
        })
    });
    test_builds.into_iter().collect()
}

fn buildable(toolchain: &Toolchain, targets: Option<&[Target]>) -> Vec<Target> {
    match targets {
        Some(targets) => {
            targets.iter().filter(|target| toolchain.check_target(target).is_ok()).cloned().collect()
        }
        None => SAMPLES
            .iter()
            .map(|name| Target::bare(name))
            .filter(|it| toolchain.can_build(it))
            .take(1)
            .collect(),
    }
}

/// Loads the user's settings, with `target` as the only target.
pub fn context_for(target: &Target, host: &Host) -> Result<Context> {
    let mut context = Context::load(host.clone())?;
    context.config.policy = Policy { targets: vec![Item::Target(target.clone())], ..Policy::default() };
    Ok(context)
}

fn build(target: &Target, dir: &Path, host: &Host) -> Result<()> {
    let [source, object, program] = ["kernel.hip", "kernel.o", "kernel"].map(|name| dir.join(name));
    fs::write(&source, PROGRAM).map_err(|error| Error::io("write", &source, error))?;
    // The commands are run here and not through the wrapper, so the cache is not used.
    let context = context_for(target, host)?;
    for (step, flag, input, output) in
        [("compile", "-c", &source, &object), ("link", "--hip-link", &object, &program)]
    {
        let words = vec![flag.into(), input.into(), "-o".into(), output.into()];
        let Some(plan) = Persona::Rocwrap.answer(words, &context)?.plan else { continue };
        let ran = run::command(&plan)?.output().map_err(|error| Error::io("run", &plan.program, error))?;
        if !ran.status.success() {
            let messages = String::from_utf8_lossy(&ran.stderr).replace(&format!("{}/", dir.display()), "");
            return Err(Error::new(format!("the {step} failed ({}){}", ran.status, first_errors(&messages))));
        }
    }
    let contents = inspect::read(&program)?;
    match contents.filter(|it| it.without_kernels.is_empty()).map(|it| it.targets()).unwrap_or_default() {
        built if built == [target.clone()] => Ok(()),
        built => Err(Error::new(format!("the program has kernels for [{}] instead", join(built, ", ")))),
    }
}

/// Returns a few lines, from the first error on. clang's "linker command failed" is not counted as that
/// error, because it follows the linker's own, more useful messages.
fn first_errors(messages: &str) -> String {
    let is_error = |line: &str| line.contains("error") && !line.contains("linker command failed");
    let start = messages.lines().position(is_error).unwrap_or(0);
    messages.lines().skip(start).take(SHOWN_LINES).map(|line| format!("\n  {line}")).collect()
}

/// Returns one finding for all the failed builds. It quotes only the first failure, which the others mostly
/// repeat.
pub fn findings(test_builds: &[TestBuild]) -> Option<Finding> {
    let failed: Vec<_> = test_builds
        .iter()
        .filter_map(|test_build| Some((&test_build.target, test_build.error.as_ref()?)))
        .collect();
    let cause = format!(
        "a test kernel for {} did not build: {}",
        join(failed.iter().map(|(target, _)| target), ", "),
        failed.first()?.1
    );
    let remedy = "deal with the other findings and check `flags` in the config; `rocwrap explain -- -c kernel.hip` prints the command";
    Some(Finding::new("build-failed", Severity::Error, cause, remedy))
}
