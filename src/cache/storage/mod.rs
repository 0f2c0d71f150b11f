//! Where entries are kept: in the cache directory, and on a shared server.

mod backends;
mod entry;
mod eviction;
mod local;
pub mod output;
mod remote;
mod root;
pub mod statistics;
mod uploads;

pub use backends::{Backend, Storage};
pub use entry::{MAX_SIZE, Stored};
#[cfg(any(test, feature = "fuzzing"))]
pub use entry::{decode, encode};
pub use local::LocalStorage;
