//! Readers of C++ text, for the cache, the unit's ID and sharing between targets.

pub mod code;
pub mod comments;
pub mod lines;
pub mod pragmas;
pub mod words;
