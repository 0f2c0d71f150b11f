//! Finds the GPU code in files by parsing their formats.

pub mod check;
mod file;
mod format;
pub mod model;
pub mod report;
pub mod survey;

pub use file::{bundles_for_link, read, read_bytes, targets, visit_objects};
pub use format::{bitcode::producer as bitcode_producer, is_gpu_section};
