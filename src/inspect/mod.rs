//! Finds the GPU code in files by parsing their formats.

pub mod check;
mod file;
pub mod report;
pub mod survey;

pub use crate::objfile::{bitcode::producer as bitcode_producer, is_gpu_section};
pub use file::{bundles_for_link, read, read_bytes, targets, visit_objects};
