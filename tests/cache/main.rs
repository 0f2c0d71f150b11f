//! The compile cache, with real compilers. The oracle is the same command with the cache off.

#[path = "../support/mod.rs"]
mod support;

mod builds;
mod command;
mod faults;
mod outages;
mod planted;
mod processes;
mod project;
mod proxies;
mod random;
mod remote;
mod reuse;
mod servers;
mod sharing;
mod traps;
