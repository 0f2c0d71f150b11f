//! What rocwrap needs of the operating system: the environment, processes, threads, files and messages.

pub(crate) mod ancestors;
pub(crate) mod columns;
pub(crate) mod dir;
pub(crate) mod file_stat;
pub(crate) mod glob;
pub mod host;
pub(crate) mod library_dirs;
pub(crate) mod log;
pub(crate) mod paths;
pub(crate) mod state_dir;
pub(crate) mod state_file;
pub(crate) mod stderr;
pub(crate) mod text;
pub(crate) mod workers;
