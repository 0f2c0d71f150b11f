//! Recognises a build system's test compiles, by the names in `toolchains/probes.toml`.

use std::os::unix::ffi::OsStrExt;

use super::Facts;
use crate::{
    target::{self, Item},
    text,
};

static SELF_TESTS: &[&str] = table!("probes.self_tests");
static IDENTIFICATIONS: &[&str] = table!("probes.identifications");
static FEATURE_TESTS: &[&str] = table!("probes.feature_tests");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probe {
    Identification,
    SelfTest,
    FeatureTest,
}

impl Facts<'_> {
    pub(super) fn probe(&self) -> Option<Probe> {
        let paths = self.invocation.inputs.iter().map(|input| &input.path).chain(&self.invocation.output);
        let paths: Vec<_> = paths.map(|path| [b"/", path.as_bytes()].concat()).collect();
        let mentions = |parts: &[&str]| {
            parts
                .iter()
                .any(|part| paths.iter().any(|path| memchr::memmem::find(path, part.as_bytes()).is_some()))
        };
        [
            (IDENTIFICATIONS, Probe::Identification),
            (SELF_TESTS, Probe::SelfTest),
            (FEATURE_TESTS, Probe::FeatureTest),
        ]
        .into_iter()
        .find_map(|(parts, probe)| mentions(parts).then_some(probe))
    }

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
        let mut asked = named.to_vec();
        for item in
            architectures.chain(in_flags).flat_map(|list| target::parse_items(list).unwrap_or_default())
        {
            if let Some(index) = asked.iter().position(|other| *other == item) {
                asked.remove(index);
            }
        }
        asked
    }
}
