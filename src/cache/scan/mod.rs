//! Reads in a source's text what the compiler cannot be asked for, or what would cost a run of it to ask.
//!
//! Every reader here errs on one side: where it is not sure, the cache runs the preprocessor or stores nothing.

pub mod assembly;
pub mod computed_assembly;
pub mod file_macros;
pub mod has_include;
mod source;

pub use source::Source;
