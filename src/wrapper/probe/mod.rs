//! Recognises probes, the trial compiles and queries with which a build system tests the compiler. A project may
//! give its own files any name, so a file's name counts only together with the directory and the other files
//! that the build system uses.

pub mod cmake;
mod signs;

use std::path::Path;

pub use signs::Probe;
use signs::{Files, name, stem};

use crate::{
    cmdline::invocation::{Invocation, Language},
    sys::host::{Host, file_id},
};

impl Probe {
    /// Returns the kind of probe that the command is, or `None` for a real compile.
    pub fn of(invocation: &Invocation, host: &Host) -> Option<Self> {
        let mut sources = invocation.inputs.iter().filter(|input| input.language != Language::Binary);
        let source = sources.next().map(|input| host.cwd.join(&input.path));
        let files =
            Files { source, output: invocation.output.as_ref().map(|path| host.cwd.join(path)), host };
        let recognisers = [cmake::recognise, meson, autoconf, portage, throwaway];
        recognisers
            .iter()
            .filter(|_| sources.clone().next().is_none())
            .find_map(|recognise| recognise(&files))
    }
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

/// Autoconf's tests are named `conftest`, and `confdefs.h` exists only while configure runs. Automake and
/// libtool run some tests one directory below it.
fn autoconf(Files { source, output, host }: &Files) -> Option<Probe> {
    let is_test = source.as_deref().or(output.as_deref()).is_some_and(|file| stem(file) == "conftest");
    let is_configuring = || host.cwd.ancestors().take(2).any(|dir| dir.join("confdefs.h").exists());
    (is_test && is_configuring()).then_some(Probe::FeatureTest)
}

/// Portage's flag-o-matic.eclass writes its test into the package's temporary directory, `$T`.
fn portage(Files { source, host, .. }: &Files) -> Option<Probe> {
    let source = source.as_deref().filter(|source| stem(source) == "test-flag")?;
    (file_id(source.parent()?)? == file_id(host.var("T")?)?).then_some(Probe::FeatureTest)
}

/// A script that tests a flag uses /dev/null as the source or as the output.
fn throwaway(Files { source, output, .. }: &Files) -> Option<Probe> {
    [source, output]
        .into_iter()
        .flatten()
        .any(|file| file == Path::new("/dev/null"))
        .then_some(Probe::FeatureTest)
}
