//! The code object versions that a toolchain's parts support.

use std::ops::RangeInclusive;

use super::{Clang, Toolchain};

/// Version 4, and one more for each of versions 5 and 6 that is there.
fn version(has_5: bool, has_6: bool) -> u32 {
    4 + u32::from(has_5) + u32::from(has_6)
}

impl Toolchain {
    /// The highest that clang, the bitcode and the runtime all support.
    pub fn max_code_object_version(&self) -> u32 {
        let limits = [
            self.clang.as_ref().map(|clang| version(clang.at_least(15), clang.at_least(19))),
            self.bitcode.as_ref().map(|bitcode| bitcode.code_object_version),
            self.hip.as_ref().map(|hip| version(hip.at_least(5, 3), hip.at_least(6, 3))),
        ];
        limits.into_iter().flatten().min().unwrap_or(4)
    }
}

impl Clang {
    /// From upstream's default to AMD's, which rises a release or two sooner under the same number.
    pub fn default_code_object_version(&self) -> RangeInclusive<u32> {
        let major = self.major.unwrap_or(0);
        version(major >= 18, major >= 20)..=version(self.at_least(16), self.at_least(19))
    }
}
