//! Clang's jobs and the cache, with real compilers. The oracle is the same command as clang's driver runs it.

#[path = "../support/mod.rs"]
mod support;

mod builds;
mod command;
mod device_link;
mod faults;
mod forecast;
mod forms;
mod ir_tier;
mod jobs;
mod locations;
mod new_driver;
mod outages;
mod parts;
mod planted;
mod processes;
mod proxies;
mod random;
mod remote;
mod reuse;
mod s3;
mod servers;
mod sharing;
mod stamps;
mod traps;
mod unit_id;
mod verify;

use support::project;
