//! Tells clang where each part of the chosen ROCm is.

use camino::Utf8Path;

use super::{Draft, Driver, Facts, default_includes, openmp};
use crate::{
    cmdline::{
        args,
        invocation::{Language, TRIPLE},
    },
    error::Result,
    sys::host::file_id,
    toolchain::discover::{BITCODE_FLAGS, HIP_FLAG, ROCM_FLAG},
};

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let toolchain = facts.toolchain;
    let asks_for_root = facts.asks_for_paths(draft) && toolchain.hip.is_some();
    let is_gpu_target = args::last_value(&draft.args, TRIPLE)
        .is_some_and(|triple| triple.to_string_lossy().starts_with("amdg"));
    if facts.is_hip() || asks_for_root || draft.has(&["--hip-link"]) {
        let hip = toolchain.hip()?;
        set(facts, draft, ROCM_FLAG, &hip.root, &hip.origin);
        // Older clangs look for a version file that distros do not install.
        if facts.clang.at_least(17) && hip.version_file.ends_with("share/hip/version") {
            set(facts, draft, HIP_FLAG, &hip.root, &hip.origin);
        } else {
            draft.remove("this clang would not recognise the HIP there", |arg| {
                arg.value_of(HIP_FLAG).is_some()
            });
            draft.prepend_optional(
                "this clang cannot read HIP's version itself",
                [format!("--hip-version={}", hip.version_text())],
            );
            if facts.context.host.var("HIP_PATH").is_some() && facts.clang.at_least(17) {
                draft.set_env("clang would prefer it to --rocm-path", "HIP_PATH", None);
            }
        }
    }
    // `Facts` cannot answer for OpenMP here, since earlier rules may have added or removed its flags.
    if facts.is_hip() || draft.has(&["--hip-link"]) || is_gpu_target || openmp::is_for_amd_gpus(&draft.args) {
        // Naming the root stops clang from looking anywhere else for the bitcode.
        toolchain
            .bitcode
            .iter()
            .for_each(|bitcode| set(facts, draft, BITCODE_FLAGS, &bitcode.dir, &bitcode.origin));
    }
    if facts.is_hip() {
        let elsewhere = toolchain
            .lld
            .as_ref()
            .and_then(|lld| lld.path.parent())
            .filter(|dir| *dir != facts.clang.bin_dir());
        draft.prepend_optional("lld is not beside clang", elsewhere.map(|dir| format!("-B{dir}")));
    }
    let reads_headers = facts.is_hip()
        || facts.driver == Driver::Hip
            && (facts.invocation.compiles(Language::C) || facts.invocation.compiles(Language::Cxx));
    if let Some(dir) = toolchain
        .hip
        .as_ref()
        .filter(|_| reads_headers && !draft.has(&["-nostdinc"]))
        .map(|hip| hip.include_dir())
        && default_includes::shared_with_c_library(facts).is_none()
        && !default_includes::is_default(facts, dir.as_std_path())
    {
        draft.append("clang alone would rank these headers below /usr/include", ["-isystem", dir.as_str()]);
    }
    Ok(())
}

/// Makes the flag in `names` point at `dir`. The caller's own flag is kept if it names the same directory.
fn set(facts: &Facts, draft: &mut Draft, names: &[&str], dir: &Utf8Path, origin: &str) {
    let why =
        if origin.is_empty() { "from the generated toolchain".into() } else { format!("from {origin}") };
    draft.remove(&why, |arg| {
        arg.value_of(names).is_some_and(|given| {
            given.is_empty() || file_id(facts.context.host.cwd.join(given)) != file_id(dir)
        })
    });
    if args::last_value(&draft.args, names).is_none() {
        draft.prepend_optional(&why, [format!("{}={dir}", names[0])]);
    }
}
