//! Recognises a build system's test compiles. A project may call its own files anything, so a name counts
//! only in the place, and with the company, that the build system gives it.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::Facts;
use crate::{
    cmdline::invocation::{Invocation, Language},
    sys::{
        host::{Host, file_id},
        text,
    },
    target::{self, Item},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// It only learns the compiler's name and version. CMake would take any target that it saw here for
    /// the project's default.
    Identification,
    /// It tests the compiler itself, with the targets that real compiles will get.
    SelfTest,
    /// It tests a feature, which may be a target.
    FeatureTest,
}

/// The paths of a command, all absolute.
struct Files<'a> {
    /// Its one source. A link has none, and a command with several is no probe.
    source: Option<PathBuf>,
    output: Option<PathBuf>,
    host: &'a Host,
}

impl Probe {
    pub(super) fn of(invocation: &Invocation, host: &Host) -> Option<Self> {
        let mut sources = invocation.inputs.iter().filter(|input| input.language != Language::Binary);
        let source = sources.next().map(|input| host.cwd.join(&input.path));
        let files =
            Files { source, output: invocation.output.as_ref().map(|path| host.cwd.join(path)), host };
        let recognisers = [cmake, meson, autoconf, portage, throwaway];
        recognisers
            .iter()
            .filter(|_| sources.clone().next().is_none())
            .find_map(|recognise| recognise(&files))
    }
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn stem(path: &Path) -> &str {
    name(path).rsplit_once('.').map_or(name(path), |(stem, _)| stem)
}

/// CMake identifies a compiler in a directory of its own. Each other test is a project with one target,
/// whose name is `cmTC_` and five hexadecimal digits.
fn cmake(Files { source, output, host }: &Files) -> Option<Probe> {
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

/// Meson tests the compiler in `meson-private`, and each feature in a temporary directory of Python's.
fn meson(Files { source, output, .. }: &Files) -> Option<Probe> {
    let source = source.as_deref()?;
    let is_sanity_check =
        ["sanity_check_for_", "sanitycheck"].iter().any(|start| stem(source).starts_with(start));
    if is_sanity_check && name(source.parent()?) == "meson-private" {
        return Some(Probe::SelfTest);
    }
    let file = match output {
        Some(output) => Some(output.as_path()).filter(|output| stem(output) == "output")?,
        None => Some(source).filter(|source| stem(source) == "testfile")?,
    };
    let dir = file.parent()?;
    let is_temporary = name(dir).strip_prefix("tmp").is_some_and(|random| random.len() == 8);
    let is_mesons = name(dir.parent()?) == "meson-private" || source == dir.join("testfile.cpp");
    (is_temporary && is_mesons).then_some(Probe::FeatureTest)
}

/// `confdefs.h` exists only while configure runs. Automake and libtool run some tests one directory below.
fn autoconf(Files { source, output, host }: &Files) -> Option<Probe> {
    let is_test = source.as_deref().or(output.as_deref()).is_some_and(|file| stem(file) == "conftest");
    let is_configuring = || host.cwd.ancestors().take(2).any(|dir| dir.join("confdefs.h").exists());
    (is_test && is_configuring()).then_some(Probe::FeatureTest)
}

/// flag-o-matic.eclass writes its test into the package's temporary directory.
fn portage(Files { source, host, .. }: &Files) -> Option<Probe> {
    let source = source.as_deref().filter(|source| stem(source) == "test-flag")?;
    (file_id(source.parent()?)? == file_id(host.var("T")?)?).then_some(Probe::FeatureTest)
}

/// A script's test of a flag has no source, or keeps no output.
fn throwaway(Files { source, output, .. }: &Files) -> Option<Probe> {
    [source, output]
        .into_iter()
        .flatten()
        .any(|file| file == Path::new("/dev/null"))
        .then_some(Probe::FeatureTest)
}

impl Facts<'_> {
    /// The targets that a feature test asks about: its own, less those that CMake passes to every test.
    pub(super) fn asked_about(&self, named: &[Item]) -> Vec<Item> {
        let read = |name| text::read(self.context.host.cwd.join(name)).ok().flatten().unwrap_or_default();
        let (cache, project) = (read("CMakeCache.txt"), read("CMakeLists.txt"));
        let is_hip_language =
            self.invocation.inputs.iter().any(|input| input.path.as_bytes().ends_with(b".hip"));
        let architectures = cache
            .lines()
            .filter(|_| is_hip_language)
            .filter_map(|line| Some(line.strip_prefix("CMAKE_HIP_ARCHITECTURES:")?.split_once('=')?.1));
        let flags = project
            .lines()
            .filter(|line| line.starts_with("set(CMAKE_") && line.contains("_FLAGS"))
            .flat_map(|line| line.split([' ', '"']));
        let in_flags = flags.filter_map(|flag| {
            flag.strip_prefix("--offload-arch=").or(flag.strip_prefix("--amdgpu-target="))
        });
        let in_every_test =
            architectures.chain(in_flags).flat_map(|list| target::parse_items(list).unwrap_or_default());
        target::without(named, &in_every_test.collect::<Vec<_>>())
    }
}
