//! The key of a whole command. It is made without asking the compiler anything.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use super::key::{Digest, Key};
use crate::{cmdline::args, jobs::Compile, sys::host::file_id};

/// Variables that LLVM's tools read themselves. What the driver reads shows in its jobs' arguments.
pub const TOOL_VARIABLES: &[&str] = &["LLVM_OVERRIDE_*", "LLD_*", "OFFLOAD_BUNDLER_*", "COMPRESSED_BUNDLE_*"];
/// Variables that the driver, or the dynamic loader, reads.
const DRIVER_VARIABLES: &[&str] = &[
    "PATH",
    "HOME",
    "LD_*",
    "COMPILER_PATH",
    "LIBRARY_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "OBJC*",
    "CLANG_*",
    "CCC_*",
    "RC_DEBUG_*",
    "LLVM_*",
    "ROCM_PATH",
    "HIP_PATH",
    "HIP_DEVICE_LIB_PATH",
    "AMDGPU_DEVICE_*",
    "CUDA_PATH",
];

pub fn of(compile: &Compile) -> Digest {
    let plan = compile.plan;
    let is_native = plan.args.iter().any(|word| word.as_bytes().ends_with(b"=native"));
    Key::new("command")
        .word(&plan.program)
        .words(&plan.args)
        .words(&plan.stdout)
        .word(working_directory(compile))
        .words(compile.variables(DRIVER_VARIABLES))
        .words(compile.variables(TOOL_VARIABLES))
        .words(if is_native { processor() } else { Vec::new() })
        .finish()
}

/// The working directory by the name that clang gives it. Bazel's is `/proc/self/cwd` in every sandbox.
pub fn working_directory<'a>(compile: &'a Compile) -> &'a Path {
    let shows_real_paths = args::has(&compile.args, &["-fdiagnostics-absolute-paths"]);
    let stated =
        compile.variable("PWD").map(Path::new).filter(|path| path.is_absolute() && !shows_real_paths);
    let cwd = &compile.host.cwd;
    stated.filter(|path| path == cwd || file_id(path) == file_id(".")).unwrap_or(cwd)
}

/// What `-march=native` goes by. Several machines may mount one cache directory.
fn processor() -> Vec<String> {
    let lines = File::open("/proc/cpuinfo")
        .into_iter()
        .flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    let fields = ["vendor_id", "cpu family", "model", "stepping", "flags", "Features", "CPU ", "cpu\t"];
    lines
        .take_while(|line| !line.is_empty())
        .filter(|line| fields.iter().any(|field| line.starts_with(field)))
        .collect()
}
