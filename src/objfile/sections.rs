//! The names of the sections and symbols by which a host file carries GPU code.

/// This section holds linked GPU code, as offload bundles.
pub const FATBIN: &str = ".hip_fatbin";
/// This linker script moves [`FATBIN`] behind the host's code and data, and changes nothing else.
pub const FATBIN_LAST_SCRIPT: &str = "SECTIONS { .hip_fatbin : { *(.hip_fatbin) } } INSERT AFTER .bss;";
/// This section holds the record with which host code registers its GPU code with the runtime.
pub const FATBIN_SEGMENT: &str = ".hipFatBinSegment";
/// The new offload driver keeps unlinked GPU code in this section, as offload binaries.
const NEW_DRIVER: &str = ".llvm.offloading";
/// This section says in which kernel packs a library's GPU code is.
pub const KPACK_REFERENCE: &str = ".rocm_kpack_ref";
/// The old driver's `-fgpu-rdc` gives each target a section, named by this prefix and the target's label.
pub const PER_TARGET_PREFIX: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// These sections hold containers laid end to end.
pub const WITH_BUNDLES: &[&str] = &[FATBIN, NEW_DRIVER];

/// The host code of an `-fgpu-rdc` object refers to its GPU code by this symbol, which the device link
/// defines. From release 19 on, clang appends the compilation unit's ID. The new offload driver has no such symbol.
pub const FATBIN_SYMBOL: &str = "__hip_fatbin";
/// Host code calls this function of the runtime for each kernel that it can launch.
pub const REGISTER_KERNEL_SYMBOL: &str = "__hipRegisterFunction";

pub fn holds_gpu_code(section: &[u8]) -> bool {
    section.starts_with(PER_TARGET_PREFIX) || WITH_BUNDLES.iter().any(|known| known.as_bytes() == section)
}
