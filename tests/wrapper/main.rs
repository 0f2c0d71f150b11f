//! rocwrap as a compiler, under each of its names, and the commands that set it up.

#[path = "../support/mod.rs"]
mod support;

mod arguments;
mod auto;
mod citizen;
mod cmake;
mod config;
mod differential;
mod discovery;
mod distro_flags;
mod failures;
mod fake;
mod golden;
mod hipcc;
mod layouts;
mod outer_caches;
mod probes;
mod projects;
mod queries;
mod released;
mod root;
mod secrets;
mod settings_change;
mod stock;
mod sysroot;
mod targets;

use support::bench;
