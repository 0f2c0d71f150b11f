//! The clang drivers that rocwrap acts as.

/// Which clang driver the caller takes rocwrap for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    C,
    Cxx,
    /// The caller used the name `rocwrap` or `hipcc`. This runs clang++, but the rest of the build may use GCC.
    Hip,
}
