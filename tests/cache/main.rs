//! The compile cache, with real compilers. The oracle is the same command with the cache off.

#[path = "../support/mod.rs"]
mod support;

mod builds;
mod command;
mod faults;
mod processes;
mod project;
mod random;
mod remote;
mod reuse;
mod traps;
