//! The compiler and the ROCm install that a call uses: how they are found, stored and packaged.

pub mod discover;
pub mod hints;
pub mod manifest;
pub mod packages;
pub mod pin;
pub mod real_paths;
