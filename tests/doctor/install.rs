//! A working copy of the real ROCm in `sys/opt/rocm`, on a system that has nothing else.

use std::{
    fs,
    ops::{Deref, DerefMut},
    path::Path,
};

use serde_json::Value;

use crate::support::{self, Rocm, Sandbox};

pub const ROOT: &str = "sys/opt/rocm";
pub const BIN: &str = "sys/opt/rocm/lib/llvm/bin";
pub const BITCODE: &str = "sys/opt/rocm/amdgcn/bitcode";

pub struct Install {
    sandbox: Sandbox,
    pub real: Rocm,
}

impl Deref for Install {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Install {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

impl Install {
    pub fn new() -> Option<Self> {
        let (real, mut sandbox) = (support::rocm()?, Sandbox::new());
        for tool in ["g++", "ld"] {
            sandbox.link(format!("bin/{tool}"), support::tool(tool)?);
        }
        sandbox.forget_rocm();
        sandbox.set("PATH", sandbox.path("bin"));
        sandbox.set("ROCWRAP_SYSTEM_ROOT", sandbox.path("sys"));
        sandbox.set("ROCWRAP_TARGETS", "gfx1030");
        sandbox.write("sys/etc/os-release", "ID=arch\n");
        let install = Self { sandbox, real };
        install.add_rocm(ROOT);
        Some(install)
    }

    pub fn add_rocm(&self, root: &str) {
        let Rocm { root: real, llvm, llvm_major, bitcode, lib, .. } = &self.real;
        self.copy(real.join("include/hip"), &format!("{root}/include/hip"));
        self.copy(real.join("share/hip/version"), &format!("{root}/share/hip/version"));
        self.copy(bitcode, &format!("{root}/amdgcn/bitcode"));
        let runtime = lib.join("libamdhip64.so").canonicalize().unwrap();
        self.link(format!("{root}/lib/libamdhip64.so"), runtime);

        // clang finds its tools and resources from its own file, so that has to be a copy.
        let bin = format!("{root}/lib/llvm/bin");
        self.copy(llvm.join("bin/clang").canonicalize().unwrap(), &format!("{bin}/clang"));
        self.link(format!("{bin}/clang++"), "clang");
        for tool in ["ld.lld", "lld", "llvm-ar", "llvm-objcopy", "llvm-profdata", "clang-offload-bundler"] {
            self.link(format!("{bin}/{tool}"), llvm.join("bin").join(tool));
        }
        let resources = self.ok(&format!("{}/bin/clang -print-resource-dir", llvm.display()));
        let resources = Path::new(resources.trim());
        let version = resources.file_name().unwrap().to_str().unwrap();
        assert!(version.starts_with(&llvm_major.to_string()));
        self.link(format!("{root}/lib/llvm/lib/clang/{version}/include"), resources.join("include"));
    }

    pub fn copy(&self, from: impl AsRef<Path>, to: &str) {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        self.ok(&format!("/bin/cp -RL {} {to}", from.as_ref().display()));
    }

    pub fn remove(&self, path: impl AsRef<Path>) {
        let path = self.path(path);
        let is_dir = path.symlink_metadata().unwrap().is_dir();
        if is_dir { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    /// `version` is the kernel's number for the processor: 100301 for gfx1031.
    pub fn add_gpu(&self, node: u32, version: u32) {
        let properties = format!("simd_count 80\ngfx_target_version {version}\n");
        self.write(format!("sys/sys/class/kfd/kfd/topology/nodes/{node}/properties"), properties);
    }
}

pub struct Diagnosis(pub Value);

/// Runs `doctor --json`, and checks that the exit status agrees with the report.
#[track_caller]
pub fn doctor(sandbox: &Sandbox, arguments: &str) -> Diagnosis {
    let outcome = sandbox.run(&format!("rocwrap doctor --json {arguments}"));
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:?}"));
    outcome.code(if report["ok"] == true { 0 } else { 1 });
    Diagnosis(report)
}

/// Without the test build, which takes seconds.
#[track_caller]
pub fn quick(sandbox: &Sandbox) -> Diagnosis {
    doctor(sandbox, "--no-build")
}

impl Diagnosis {
    fn findings(&self) -> &[Value] {
        self.0["findings"].as_array().unwrap()
    }

    /// The findings are exactly these, each written as "severity id".
    #[track_caller]
    pub fn is(self, expected: &[&str]) -> Self {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let found: Vec<_> =
            self.findings().iter().map(|it| text(&it["severity"]) + " " + &text(&it["id"])).collect();
        assert_eq!(found, expected, "{:#}", self.0["findings"]);
        self
    }

    /// Each text is in some finding's cause or remedy.
    #[track_caller]
    pub fn says(self, texts: &[&str]) -> Self {
        let all: String = self
            .findings()
            .iter()
            .flat_map(|it| [&it["cause"], &it["remedy"]])
            .filter_map(Value::as_str)
            .collect();
        assert!(
            texts.iter().all(|text| all.contains(text)),
            "expected {texts:?} in {:#}",
            self.0["findings"]
        );
        self
    }

    /// A library's row of the table, as in "gfx1030=tuned gfx1201=no".
    #[track_caller]
    pub fn support(&self, name: &str) -> String {
        let library = self.0["libraries"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        let cells = library["targets"].as_array().unwrap().iter();
        cells
            .map(|cell| format!("{}={}", cell["target"], cell["support"]).replace('"', ""))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
