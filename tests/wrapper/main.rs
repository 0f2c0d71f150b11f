//! rocwrap as a compiler, under each of its names, and the commands that set it up.

#[path = "../support/mod.rs"]
mod support;

mod arguments;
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
mod projects;
mod queries;
mod root;
mod targets;

use support::bench;
