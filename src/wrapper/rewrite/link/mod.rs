//! The files that a link reads, and what they hold.

mod contents;
mod mentions;
pub mod script;
mod search;

pub use contents::{GpuObject, LinkContents};
pub use mentions::Mentions;
