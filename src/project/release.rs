//! The version numbers of Triton, aotriton and LLVM.

use std::fmt;

use crate::finding::{Finding, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Release {
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor, patch: 0 }
    }

    /// Reads `3.4`, `3.4.0+git1234` or `23.0.0git`.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        let mut numbers = digits.split('.').map(|number| number.parse().ok());
        Some(Self {
            major: numbers.next()??,
            minor: numbers.next()??,
            patch: numbers.next().flatten().unwrap_or(0),
        })
    }

    pub fn series(self) -> Self {
        Self::new(self.major, self.minor)
    }

    /// Warns if this release is of a later series than `newest`, since it may download things that rocwrap
    /// does not know of.
    pub fn warn_if_after(self, newest: Self, project: &str, id: &'static str) -> Option<Finding> {
        (self.series() > newest).then(|| {
            Finding::new(
                id,
                Severity::Warning,
                format!("{project} {self} is newer than any that rocwrap was tried with"),
                format!("if its build downloads anything, use {project} {}.{}", newest.major, newest.minor),
            )
        })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}
