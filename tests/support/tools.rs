//! Finds the real tools that tests need, without rocwrap's help.

use std::{
    env,
    io::{self, Write},
    path::{Path, PathBuf},
    thread,
};

/// `scripts/test` sets this to `bookworm` or `sid`, having installed every tool.
fn system() -> Option<String> {
    env::var("TEST_SYSTEM").ok()
}

fn report_skip(why: &str) {
    // Not eprintln!, which the test harness would hide.
    let line = format!("SKIPPED {}: {why}\n", thread::current().name().unwrap_or("a test"));
    io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Reports that `missing` is absent: a visible skip for users, a failure under `scripts/test`.
pub fn skip<T>(missing: &str) -> Option<T> {
    assert!(system().is_none(), "{missing} is missing");
    report_skip(&format!("needs {missing}"));
    None
}

/// For a test whose tools `scripts/test` sets up on one system only.
pub fn on_system(name: &str) -> Option<()> {
    match system() {
        Some(system) if system == name => return Some(()),
        Some(_) => report_skip(&format!("runs in the {name} pass")),
        None => report_skip(&format!("runs in the {name} pass of scripts/test")),
    }
    None
}

pub fn tool(name: &str) -> Option<PathBuf> {
    which::which_in(name, Some(super::sandbox::PATH), "/").ok().or_else(|| skip(name))
}

/// Where `scripts/test` keeps what it downloads.
pub fn data_dir() -> PathBuf {
    env::var_os("TEST_DATA").map_or_else(|| "/var/tmp/rocwrap-test-data".into(), PathBuf::from)
}

/// The parts of the ROCm that Debian 12 or sid packages.
pub struct Rocm {
    pub llvm_major: u32,
    /// The prefix with `bin/clang++`.
    pub llvm: PathBuf,
    pub bitcode: PathBuf,
    /// The directory of libamdhip64.
    pub lib: PathBuf,
}

pub fn rocm() -> Option<Rocm> {
    let lib = PathBuf::from("/usr/lib/x86_64-linux-gnu");
    let installed = (15..40).find_map(|llvm_major| {
        let llvm = PathBuf::from(format!("/usr/lib/llvm-{llvm_major}"));
        let bitcode = match llvm_major {
            15 => lib.join("amdgcn/bitcode"),
            _ => llvm.join(format!("lib/clang/{llvm_major}/amdgcn/bitcode")),
        };
        let parts = [llvm.join("bin/clang++"), bitcode.join("ocml.bc"), lib.join("libamdhip64.so")];
        (parts.iter().all(|part| part.exists()) && Path::new("/usr/include/hip").exists()).then(|| Rocm {
            llvm_major,
            llvm,
            bitcode,
            lib: lib.clone(),
        })
    });
    installed.or_else(|| skip("Debian's ROCm packages"))
}

impl Rocm {
    pub fn clang(&self) -> PathBuf {
        self.llvm.join("bin/clang++")
    }

    /// What the real clang needs to compile HIP by itself.
    pub fn clang_flags(&self) -> Vec<String> {
        let mut flags =
            vec!["--rocm-path=/usr".to_owned(), format!("--rocm-device-lib-path={}", self.bitcode.display())];
        flags.extend((self.llvm_major == 15).then(|| "--hip-version=5.2.21153".to_owned()));
        flags
    }
}
