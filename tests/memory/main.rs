//! The limit of memory, with real compilers. No test fills the machine: limits are configured, cgroups are files
//! under `ROCWRAP_SYSTEM_ROOT`, and the tests kill their own passes.

#[path = "../support/mod.rs"]
mod support;

mod estimates;
mod kills;
mod machine;
mod waiting;
