//! Lets a result serve the same command in other directories.
//!
//! The absolute directories in a command are its anchors. A portable key leaves them out, and an entry records them
//! with its ties, which say what must stay the same for the result to hold elsewhere.

mod anchors;
mod provenance;
mod recent;
mod relocation;
mod ties;

pub use anchors::Location;
pub use provenance::Provenance;
pub use recent::RecentKeys;
pub use relocation::Relocation;
pub use ties::{ShownPaths, Ties};
