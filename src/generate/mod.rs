//! Generated toolchains: trees of files that point a build system at rocwrap.

pub(crate) mod bazel;
pub(crate) mod cmake;
pub(crate) mod cmake_reply;
pub(crate) mod cmake_syntax;
pub(crate) mod default_dir;
pub(crate) mod environment;
pub(crate) mod follow_config;
pub(crate) mod package_list;
pub(crate) mod root;
mod setup;
mod template;
mod tree;
mod write;

pub(crate) use setup::Setup;
pub use template::fill;
pub(crate) use tree::Tree;
