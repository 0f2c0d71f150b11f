//! `rocwrap report`: where a build's time and memory went.
//!
//! `read` turns a trace into a [`Build`], `summary` answers the questions about it, and the other files print.

mod build;
mod costs;
pub mod html;
mod idle;
pub mod perfetto;
mod read;
mod summary;
pub mod text;
mod timeline;

pub use build::Build;
pub use read::read;
pub use summary::Summary;
