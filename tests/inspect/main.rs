//! `rocwrap inspect`, on files that the real clang builds for known targets.

#[path = "../support/mod.rs"]
mod support;

mod aotriton;
mod checks;
mod damage;
mod forms;
mod libraries;
mod made;
mod workshop;
