//! Whether a toolchain can build for a target.

use std::process::Command;

use super::{Clang, Toolchain};
use crate::{
    error::{Error, Result},
    target::Target,
};

impl Toolchain {
    /// Whether the toolchain can build for `target`, judged without running clang. A device library for a
    /// processor shows that the LLVM which wrote it knew that processor.
    pub fn can_build(&self, target: &Target) -> bool {
        let dropped = target
            .gpu()
            .zip(self.clang.as_ref())
            .is_some_and(|(gpu, clang)| clang.major.is_some_and(|major| major >= gpu.until));
        !dropped
            && self.has_bitcode_for(target)
            && (!target.is_generic() || self.max_code_object_version() >= 6)
    }

    fn has_bitcode_for(&self, target: &Target) -> bool {
        self.bitcode.as_ref().is_some_and(|bitcode| bitcode.has(&target.processor))
    }

    /// Fails, saying what is missing, if the toolchain cannot build for `target`. Clang is run only after
    /// `can_build` has said no, so a working build never pays for it.
    pub fn check_target(&self, target: &Target) -> Result<()> {
        let (clang, bitcode) = (self.clang()?, self.bitcode()?);
        if self.can_build(target) {
            return Ok(());
        }
        let name = &target.processor;
        let mut lacks = Vec::new();
        if !clang.knows(name) {
            lacks.push(format!("{} does not know it", clang.path));
        }
        if !self.has_bitcode_for(target) {
            lacks.push(format!(
                "the device bitcode in {} has no oclc_isa_version_{}.bc",
                bitcode.dir,
                name.trim_start_matches("gfx")
            ));
        }
        if target.is_generic() && self.max_code_object_version() < 6 {
            lacks.push("generic targets need code object version 6 (ROCm 6.3)".into());
        }
        if lacks.is_empty() {
            return Ok(());
        }
        let too_new = target.gpu().filter(|gpu| !clang.at_least(gpu.since));
        let newer = too_new
            .map_or("a ROCm that has it".into(), |gpu| format!("a ROCm with LLVM {} or later", gpu.since));
        Err(Error::new(format!("cannot build for {name}: {}", lacks.join(", and "))).remedy(format!(
            "install {newer}, or leave it out with `targets`, `exclude` or `substitute` in the config"
        )))
    }
}

impl Clang {
    /// Runs clang to ask whether it supports the processor.
    pub fn knows(&self, processor: &str) -> bool {
        let listing = Command::new(&self.path)
            .args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"])
            .output();
        // The listing is on stderr. A processor that LLVM has dropped is missing from it, like one that is too
        // new.
        listing.is_ok_and(|output| {
            String::from_utf8_lossy(&output.stderr).split_whitespace().any(|word| word == processor)
        })
    }
}
