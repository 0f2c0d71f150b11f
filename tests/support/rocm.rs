//! The ROCm that tests compile with: the one that rocwrap finds.

use std::{env, ffi::OsString, path::PathBuf};

use rocwrap::{context::Context, sys::host::Host, toolchain::discover::Toolchain};

use super::{
    ROCWRAP, sandbox,
    tools::{skip, skip_on_old_clang},
};

/// These variables are passed into every sandbox, so that the tests can be pointed at an install as a build would be.
pub const LOCATING_VARIABLES: [&str; 4] = ["ROCM_PATH", "HIP_PATH", "HIP_CLANG_PATH", "HIP_DEVICE_LIB_PATH"];

pub fn locating_variables() -> impl Iterator<Item = (&'static str, OsString)> {
    LOCATING_VARIABLES.into_iter().filter_map(|name| Some((name, env::var_os(name)?)))
}

pub struct Rocm {
    /// The prefix with `include/hip`.
    pub root: PathBuf,
    pub hip_version: String,
    pub llvm_major: u32,
    /// The prefix with `bin/clang++`.
    pub llvm: PathBuf,
    pub bitcode: PathBuf,
    /// The directory of libamdhip64.
    pub lib: PathBuf,
}

pub fn rocm() -> Option<Rocm> {
    let variables = locating_variables().chain([("PATH", sandbox::PATH.into())]);
    let env = variables.map(|(name, value)| (name.into(), value)).collect();
    let context =
        Context::load(Host { env, cwd: "/".into(), exe: ROCWRAP.into(), ..Host::default() }).unwrap();
    Rocm::of(context.toolchain().unwrap()).or_else(|| skip("ROCm"))
}

/// Like `rocm`, but skips the test unless clang is recent.
pub fn recent_rocm() -> Option<Rocm> {
    const MAJOR: u32 = 20;
    let rocm = rocm()?;
    if rocm.llvm_major >= MAJOR { Some(rocm) } else { skip_on_old_clang(MAJOR) }
}

impl Rocm {
    fn of(toolchain: &Toolchain) -> Option<Self> {
        let (hip, clang) = (toolchain.hip().ok()?, toolchain.clang().ok()?);
        Some(Self {
            root: hip.root.clone().into(),
            hip_version: hip.version_text(),
            llvm_major: clang.major?,
            llvm: clang.prefix().into(),
            bitcode: toolchain.bitcode().ok()?.dir.clone().into(),
            lib: toolchain.lib_dir().ok()?.into(),
        })
    }

    pub fn clang(&self) -> PathBuf {
        self.llvm.join("bin/clang++")
    }

    /// The install's own hipcc or hipconfig.
    pub fn stock(&self, name: &str) -> Option<String> {
        let path = self.root.join("bin").join(name);
        if path.exists() { Some(path.display().to_string()) } else { skip(name) }
    }

    /// What the real clang needs to compile HIP by itself.
    pub fn clang_flags(&self) -> Vec<String> {
        let mut flags = vec![
            format!("--rocm-path={}", self.root.display()),
            format!("--rocm-device-lib-path={}", self.bitcode.display()),
        ];
        flags.extend((self.llvm_major < 17).then(|| format!("--hip-version={}", self.hip_version)));
        flags
    }
}
