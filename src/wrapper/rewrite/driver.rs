//! The clang drivers that rocwrap acts as.

/// Which kind of clang the caller takes rocwrap for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    C,
    Cxx,
    /// `rocwrap` or `hipcc`: clang++, in a build whose other compiler may be GCC.
    Hip,
}
