//! Links of real objects: what they hold decides how they are linked, and whether they may be.

#[path = "../support/mod.rs"]
mod support;

mod inputs;

use support::bench;
