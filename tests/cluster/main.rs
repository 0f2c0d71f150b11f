//! Compiles through BuildBox's server on a local socket. The oracle is the same command as clang's driver runs it.

#[path = "../support/mod.rs"]
mod support;

mod builds;
mod exact;
mod faults;
mod proxy;
mod scheduling;
mod server;
