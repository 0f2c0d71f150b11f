//! The manual and the packaging tell the truth.

#[path = "../support/mod.rs"]
mod support;

mod generated;
mod packaging;
mod pages;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
