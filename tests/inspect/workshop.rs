//! Builds with the real clang alone, and reads what inspect says of the result.

use std::ops::Deref;

use serde_json::Value;

use crate::support::{self, BARE_KERNEL, Outcome, Rocm, Sandbox};

pub struct Workshop {
    sandbox: Sandbox,
    pub rocm: Rocm,
}

impl Deref for Workshop {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Workshop {
    /// `one.hip` has one kernel. `two.hip` has two, and a variable that looks like a descriptor.
    pub fn new() -> Option<Self> {
        let (rocm, sandbox) = (support::rocm()?, Sandbox::new());
        sandbox.write("one.hip", BARE_KERNEL);
        let more = "__attribute__((device, used, aligned(64))) char decoy[64];\n\
                    __attribute__((global)) void clear(char *bytes) { *bytes = decoy[1]; }\n";
        sandbox.write("two.hip", BARE_KERNEL.replace("twice", "again") + more);
        Some(Self { sandbox, rocm })
    }

    /// For what clang 15 cannot build.
    pub fn recent() -> Option<Self> {
        support::recent_rocm().and_then(|_| Self::new())
    }

    pub fn llvm(&self, line: &str) -> String {
        self.ok(&format!("{}/bin/{line}", self.rocm.llvm.display()))
    }

    pub fn clang(&self, targets: &str, arguments: &str) {
        let targets: String = targets.split_whitespace().map(|it| format!(" --offload-arch={it}")).collect();
        let flags = self.rocm.clang_flags().join(" ");
        self.llvm(&format!("clang++ {flags} -nogpuinc -nogpulib -fPIC -O1{targets} {arguments}"));
    }

    pub fn bare_code_object(&self, target: &str, output: &str) {
        self.clang(target, &format!("--cuda-device-only --no-gpu-bundle-output -c two.hip -o {output}"));
    }

    /// clang 15 writes version 4, and clang 21 version 6.
    pub fn default_version(&self) -> u64 {
        if self.rocm.llvm_major == 15 { 4 } else { 6 }
    }
}

pub fn inspect(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.run(&format!("rocwrap inspect {arguments}"))
}

pub fn json(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&inspect(sandbox, &format!("--json {arguments}")).stdout).unwrap()
}

/// One file's entry in the JSON output.
#[track_caller]
pub fn file(sandbox: &Sandbox, path: &str) -> Value {
    let report = json(sandbox, path);
    assert_eq!(report["errors"], serde_json::json!([]));
    report["files"][0].clone()
}

/// Each target with its number of kernels, as in "gfx1030=2 gfx90a=2".
#[track_caller]
pub fn kernels(sandbox: &Sandbox, path: &str) -> String {
    let file = file(sandbox, path);
    let totals = file["totals"].as_object().unwrap().iter();
    totals.map(|(target, total)| format!("{target}={}", total["kernels"])).collect::<Vec<_>>().join(" ")
}
