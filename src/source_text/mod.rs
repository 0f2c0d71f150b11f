//! Readers of source text. Those of C++ serve the cache, the unit's ID and sharing between targets.

pub mod cmake;
pub mod code;
pub mod comments;
pub mod lines;
pub mod pragmas;
pub mod words;
