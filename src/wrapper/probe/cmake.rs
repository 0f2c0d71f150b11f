//! Recognises CMake's probes.

use std::os::unix::ffi::OsStrExt;

use super::signs::{Files, Probe, name, stem};
use crate::{
    cmdline::invocation::Invocation,
    source_text::cmake::variables_set_in,
    sys::{host::Host, text},
    target::{self, Item},
};

/// CMake identifies a compiler in a directory of its own. Each other test is a project with one target,
/// whose name is `cmTC_` and five hexadecimal digits.
pub(super) fn recognise(Files { source, output, host }: &Files) -> Option<Probe> {
    let source = source.as_deref().map_or("", stem);
    if ["CMakeHIPCompilerId", "CMakeCXXCompilerId"].contains(&source)
        && name(&host.cwd).starts_with("CompilerId")
    {
        return Some(Probe::Identification);
    }
    let within_project = output.as_ref()?.strip_prefix(&host.cwd).ok()?;
    let target = within_project.strip_prefix("CMakeFiles").unwrap_or(within_project);
    // Generators with several configurations put the program in a directory named for one.
    let is_test_target = target.iter().take(2).any(|part| {
        let digits = stem(part.as_ref()).strip_prefix("cmTC_");
        digits
            .is_some_and(|digits| digits.len() == 5 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
    });
    let self_tests = ["CMakeHIPCompilerABI", "CMakeCXXCompilerABI", "testHIPCompiler", "testCXXCompiler"];
    (is_test_target && host.cwd.join("CMakeCache.txt").exists())
        .then(|| if self_tests.contains(&source) { Probe::SelfTest } else { Probe::FeatureTest })
}

/// Returns the targets that a feature test asks about. They are those in `named`, less the ones that CMake
/// passes to every test.
pub fn targets_under_test(named: &[Item], invocation: &Invocation, host: &Host) -> Vec<Item> {
    let read = |name| text::read(host.cwd.join(name)).ok().flatten().unwrap_or_default();
    let (cache, project) = (read("CMakeCache.txt"), read("CMakeLists.txt"));
    let is_hip_language = invocation.inputs.iter().any(|input| input.path.as_bytes().ends_with(b".hip"));
    let architectures = cache
        .lines()
        .filter(|_| is_hip_language)
        .filter_map(|line| Some(line.strip_prefix("CMAKE_HIP_ARCHITECTURES:")?.split_once('=')?.1));
    let flags = variables_set_in(&project)
        .filter(|(name, _)| name.starts_with("CMAKE_") && name.contains("_FLAGS"))
        .flat_map(|(_, value)| value.split([' ', '"']));
    let in_flags = flags
        .filter_map(|flag| flag.strip_prefix("--offload-arch=").or(flag.strip_prefix("--amdgpu-target=")));
    let in_every_test =
        architectures.chain(in_flags).flat_map(|list| target::parse_items(list).unwrap_or_default());
    target::without(named, &in_every_test.collect::<Vec<_>>())
}
