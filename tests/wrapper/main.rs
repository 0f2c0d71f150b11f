//! rocwrap as a compiler.

#[path = "../support/mod.rs"]
mod support;
