//! Drops `-isystem` for a directory that the compiler searches anyway. It would put the C library's
//! headers before the C++ library's, whose `#include_next` then finds nothing.

use std::{
    env,
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::Path,
};

use camino::Utf8PathBuf;

use super::{Draft, Facts, host_gcc};
use crate::{
    cmdline::args::{self, Arg},
    error::Result,
    sys::{
        host::{FileId, file_id},
        library_dirs,
    },
};

const WHY: &str = "it is a default directory, and naming it breaks #include_next";
const FLAGS: &[&str] = &["-isystem", "-cxx-isystem"];
/// Each of these options forwards the next word to the compiler proper.
const CARRIERS: &[&str] = &["-Xclang", "-Xpreprocessor", "-Xarch_host", "-Xarch_device"];

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if !facts.invocation.has_sources() || facts.is_cross || draft.has(&["-nostdinc", "-nostdlibinc"]) {
        return Ok(());
    }
    // A leading = stands for the sysroot.
    let is_default = |dir: &OsStr| match dir.as_bytes().strip_prefix(b"=") {
        Some(rest) => is_default(facts, &facts.in_sysroot(OsStr::from_bytes(rest))),
        None => is_default(facts, dir.as_ref()),
    };
    if let Some(dir) = shared_with_c_library(facts).filter(|dir| !is_default(dir.as_os_str())) {
        draft.replace("it holds ROCm's headers, but also a C library that is not the sysroot's", |arg| {
            let is_named = arg.value_of(FLAGS).is_some_and(|given| file_id(given) == file_id(&dir));
            is_named.then(|| vec!["-idirafter".into(), dir.clone().into()])
        });
    }
    let names_default = |arg: &Arg| arg.value_of(FLAGS).is_some_and(is_default);

    draft.remove_runs(WHY, |rest| match args::forwarded(rest, CARRIERS).filter(names_default) {
        Some(option) => option.words().count(),
        None => names_default(&rest[0]).into(),
    });

    draft.replace(WHY, |arg| {
        let mut inner = args::parse(
            arg.value_of(&["-Wp,"])?.as_bytes().split(|&byte| byte == b',').map(OsStr::from_bytes),
        );
        inner.extract_if(.., |arg| names_default(arg)).last()?;
        let rest = args::print(inner).join(OsStr::new(","));
        Some((!rest.is_empty()).then(|| args::joined("-Wp,", rest)).into_iter().collect())
    });

    if let Some(list) = facts.context.host.var("CPLUS_INCLUDE_PATH")
        && env::split_paths(list).any(|dir| is_default(dir.as_os_str()))
    {
        let kept: Vec<_> = list
            .as_bytes()
            .split(|&byte| byte == b':')
            .filter(|dir| !is_default(OsStr::from_bytes(dir)))
            .collect();
        draft.set_env(
            WHY,
            "CPLUS_INCLUDE_PATH",
            (!kept.is_empty()).then(|| OsString::from_vec(kept.join(&b':'))),
        );
    }
    Ok(())
}

pub fn is_default(facts: &Facts, dir: &Path) -> bool {
    let id = file_id(facts.context.host.cwd.join(dir)).filter(|_| !dir.as_os_str().is_empty());
    id.is_some_and(|id| facts.default_includes.get_or_init(|| defaults(facts)).contains(&id))
}

fn defaults(facts: &Facts) -> Vec<FileId> {
    let multiarch = library_dirs::multiarch("/usr/include/{}");
    let system = ["/usr/include", "/usr/local/include", &multiarch].map(|dir| facts.in_sysroot(dir));
    let rocm = shared_with_c_library(facts).filter(|_| facts.sysroot.is_none());
    let clang = facts.clang.resource_dir.iter().map(|dir| dir.join("include"));
    let gcc = host_gcc::chosen(facts).map(|gcc| gcc.headers.clone());
    system.into_iter().chain(clang.chain(rocm).chain(gcc).map(Into::into)).filter_map(file_id).collect()
}

/// Returns ROCm's include directory if the C library's headers are in it too, as in /usr or a Gentoo prefix.
pub fn shared_with_c_library(facts: &Facts) -> Option<Utf8PathBuf> {
    let dir = facts.toolchain.hip.as_ref()?.include_dir();
    (dir == facts.context.host.system_path("/usr/include") || dir.join("stdlib.h").exists()).then_some(dir)
}
