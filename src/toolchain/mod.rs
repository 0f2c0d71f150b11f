//! The compiler and the ROCm install that a call uses: how they are found, stored and packaged.

pub mod discover;
pub mod file_list;
pub mod hints;
pub mod packages;
pub mod pin;
pub mod real_paths;
