//! The manual and the packaging tell the truth.

#[path = "../support/mod.rs"]
mod support;

#[path = "../bazel/server.rs"]
#[allow(dead_code, reason = "the manual needs one Bazel")]
mod bazel;
mod generated;
mod packaging;
mod pages;
mod recipes;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
