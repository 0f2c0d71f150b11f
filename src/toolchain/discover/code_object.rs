//! The code object versions that a toolchain's parts support.

use std::ops::RangeInclusive;

use super::{Clang, Toolchain};

/// Returns the highest code object version that a part supports. Every part supports version 4.
fn version(has_5: bool, has_6: bool) -> u32 {
    4 + u32::from(has_5) + u32::from(has_6)
}

impl Toolchain {
    /// Returns the highest version that clang, the bitcode and the runtime all support.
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
    /// Returns the range in which this clang's default lies. AMD's clang raises its default a release or two
    /// before upstream's, and the major version does not tell the two apart.
    pub fn default_code_object_version(&self) -> RangeInclusive<u32> {
        let major = self.major.unwrap_or(0);
        version(major >= 18, major >= 20)..=version(self.at_least(16), self.at_least(19))
    }
}
