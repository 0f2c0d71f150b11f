//! Why a candidate for a part was turned down.

use std::fmt;

/// The reasons that callers tell apart, because each has a remedy of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The runtime library is there, and HIP's headers are not.
    RuntimeOnly,
    /// The bitcode or the GCC is newer than clang.
    TooNew,
    NoCxxHeaders,
    /// The program is rocwrap, ccache or the like under a compiler's name.
    Wrapper,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    pub flaw: Flaw,
    pub why: String,
}

impl Flaw {
    pub(super) fn because(self, why: impl Into<String>) -> Rejection {
        Rejection { flaw: self, why: why.into() }
    }
}

impl<T: Into<String>> From<T> for Rejection {
    fn from(why: T) -> Self {
        Flaw::Other.because(why)
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.why)
    }
}
