//! `rocwrap doctor`, on the real system and on copies of its ROCm that are broken on purpose.

#[path = "../support/mod.rs"]
mod support;

mod healthy;
mod install;
mod libraries;
mod parts;
mod remedies;
mod surroundings;
mod targets;
