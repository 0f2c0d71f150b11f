//! Files that outlast one call of rocwrap: telling whether one has changed, and changing one that many calls share.

mod stat;
mod state_file;

pub use stat::{FileStat, Moment};
pub use state_file::{State, StateFile, personal_name};
