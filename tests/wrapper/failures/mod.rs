//! The kinds of failure in `docs/troubleshooting.md`, each with the real compiler.

mod arguments;
mod flags;
mod installs;
mod targets;
