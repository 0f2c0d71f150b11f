//! A workbench with the real compiler: every name on PATH, and sources to compile.

use std::ops::{Deref, DerefMut};

use super::{BARE_KERNEL, PROGRAM, Rocm, Sandbox};

pub struct Bench {
    sandbox: Sandbox,
    pub rocm: Rocm,
}

/// `k.hip` is a whole program. `b.hip` and `b.cpp` are programs that need no header, for `-nogpuinc`.
pub fn bench() -> Option<Bench> {
    let rocm = super::rocm()?;
    let mut sandbox = Sandbox::new();
    for name in rocwrap::wrapper::persona::NAMES.iter().chain(rocwrap::wrapper::persona::CLANG_NAMES) {
        sandbox.alias(name);
    }
    sandbox.set("ROCWRAP_TARGETS", "gfx1030");
    sandbox.write("k.hip", PROGRAM);
    for name in ["b.hip", "b.cpp"] {
        sandbox.write(name, format!("{BARE_KERNEL}int main() {{}}\n"));
    }
    sandbox.write("f.c", "int plain(void) { int class = 7; return class; }\n");
    Some(Bench { sandbox, rocm })
}

impl Bench {
    /// Takes away every source of targets, this machine's GPUs included.
    pub fn without_targets(mut self) -> Self {
        self.link("system/usr", "/usr");
        self.link("system/opt", "/opt");
        let system = self.path("system");
        self.unset("ROCWRAP_TARGETS").set("ROCWRAP_SYSTEM_ROOT", system);
        self
    }

    #[track_caller]
    pub fn kernels_in(&self, file: &str, target: &str) -> u64 {
        let report: serde_json::Value =
            serde_json::from_str(&self.ok(&format!("rocwrap inspect --json {file}"))).unwrap();
        report["files"][0]["totals"][target]["kernels"].as_u64().unwrap_or(0)
    }
}

impl Deref for Bench {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Bench {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}
