//! Readers of C++ text, for the cache and for sharing between targets.

pub mod pragmas;
pub mod words;
