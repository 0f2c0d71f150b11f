//! Finds the GPU code in files by parsing their formats.

pub(crate) mod check;
mod file;
pub(crate) mod inventory;
pub(crate) mod report;

pub use file::{bundles_for_link, read, read_bytes, read_without_unpacking, targets, visit_objects};
