//! What rocwrap needs of the operating system: the environment, processes, threads, files and messages.

pub mod ancestors;
pub mod columns;
pub mod glob;
pub mod host;
pub mod log;
pub mod stderr;
pub mod text;
pub mod workers;
