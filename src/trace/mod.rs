//! The trace: a file to which every call of a build appends its jobs, for `rocwrap report`.

pub mod format;
mod recorder;

pub use recorder::{Recorder, SavedJob};
