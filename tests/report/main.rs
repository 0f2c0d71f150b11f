//! The trace that real compiles write, and the reports on it and on traces that the tests make up.

#[path = "../support/mod.rs"]
mod support;

mod answers;
mod files;
mod made;
mod real;
