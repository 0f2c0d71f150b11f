//! The compiler and the ROCm install that a call uses: how they are found, stored and packaged.

pub mod discover;
pub(crate) mod file_list;
pub(crate) mod hint_sources;
pub(crate) mod packages;
pub(crate) mod pin;
pub(crate) mod real_paths;
