//! OpenMP offloading to AMD GPUs, which takes its targets and device libraries as HIP does.

use std::os::unix::ffi::OsStrExt;

use super::{Draft, Facts, target_flags};
use crate::{
    cmdline::{
        args::{self, Arg},
        invocation::{Invocation, Language, OPENMP_TARGETS},
    },
    error::Result,
};

pub fn is_on(args: &[Arg]) -> bool {
    let last_switch = args.iter().rfind(|arg| arg.matches_any(&["-fopenmp", "-fopenmp=*", "-fno-openmp"]));
    last_switch.is_some_and(|switch| !switch.is("-fno-openmp"))
}

/// Whether the flags ask for OpenMP offloading, and to AMD GPUs alone.
pub fn is_for_amd_gpus(args: &[Arg]) -> bool {
    if !is_on(args) {
        return false;
    }
    let lists =
        args.iter().filter(|arg| arg.matches_any(OPENMP_TARGETS) || target_flags::is_target_flag(arg));
    let lists = lists.filter_map(|arg| arg.words().last()?.as_bytes().rsplit(|&byte| byte == b'=').next());
    let mut names = lists.flat_map(|list| list.split(|&byte| byte == b',')).peekable();
    let is_amd = |name: &[u8]| name == b"native" || name.starts_with(b"amdg") || name.starts_with(b"gfx");
    names.peek().is_some() && names.all(is_amd)
}

/// Whether the command compiles C or C++ that OpenMP could offload. Beside `--hip-link`, the targets are HIP's.
pub fn can_offload(args: &[Arg], invocation: &Invocation) -> bool {
    (invocation.compiles(Language::C) || invocation.compiles(Language::Cxx))
        && !args::has(args, &["--hip-link"])
}

/// Turns the older spelling, `-Xopenmp-target=TRIPLE -march=GPU`, into the one that the other rules read.
pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if facts.openmp_is_for_amd_gpus {
        draft.replace("it names a target, as --offload-arch does", |arg| {
            let carried = args::parse(arg.words().skip(1).filter(|_| arg.starts_with("-Xopenmp-target")));
            Some(vec![args::joined("--offload-arch=", args::last_value(&carried, &["-march="])?)])
        });
    }
    Ok(())
}
