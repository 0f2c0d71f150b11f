//! The options of a target's link whose effects are known.

use std::{os::unix::ffi::OsStrExt, path::Path};

use bstr::ByteSlice;

use super::unknown::{check_llvm, matches};
use crate::jobs::{Bypass, Job, before_path};

/// The triple starts with `amdgcn`, or from clang 24 on with a name such as `amdgpu10.30`.
const TRIPLE_END: &[u8] = b"-amd-amdhsa=";

const LINK_OPTIONS: &[&str] = &[
    "-flavor",
    "-m",
    "-o",
    "-r",
    "-shared",
    "--no-undefined",
    "--whole-archive",
    "--no-whole-archive",
    "--gc-sections",
    // Every kind but `uuid` is a hash of the output.
    "--build-id",
    "--build-id=fast",
    "--build-id=md5",
    "--build-id=sha1",
    "--build-id=tree",
    "--build-id=none",
    "--compress-debug-sections=*",
    "-mllvm*",
    "--mllvm*",
    "-plugin-opt=*",
    "--plugin-opt=*",
    "--lto-*",
    "--should-extract=*",
    "--device-compiler=*",
    "--host-triple=*",
    "--emit-fatbin-only",
    "--compress",
    "--compression-level=*",
    "--wrapper-jobs=*",
    "--offload-opt=*",
    "--opt-level=*",
    "--device-debug",
    "--no-canonical-prefixes",
];

/// These options name the toolchain's own parts. The bitcode already holds the device libraries, so the link reads no
/// file from there.
const TOOLCHAIN_PATHS: &[&str] =
    &["--linker-path=", "--rocm-path=", "--hip-path=", "--rocm-device-lib-path=", "--hip-device-lib-path="];

pub fn check(job: &Job, scratch: &Path) -> Result<(), Bypass> {
    let mut previous: &[u8] = b"";
    for word in
        job.args.iter().filter(|word| before_path(word, scratch).is_none()).map(|word| word.as_bytes())
    {
        // The linker wrapper passes on `--device-linker=[TRIPLE=]OPTION`.
        let option = word.strip_prefix(b"--device-linker=").unwrap_or(word);
        let after_triple = option.split_once_str(TRIPLE_END).filter(|_| option.starts_with(b"amdg"));
        let option = after_triple.map_or(option, |(_, option)| option);
        if !TOOLCHAIN_PATHS.iter().any(|flag| word.contains_str(flag)) {
            if !matches(option, LINK_OPTIONS) && !matches(previous, &["-flavor", "-m", "-mllvm"]) {
                return Err(Bypass::HiddenInput);
            }
            check_llvm(word)?;
        }
        previous = option;
    }
    Ok(())
}
