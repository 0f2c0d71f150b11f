//! Input manifests: the state of the file system that a result depends on, in a form that can be checked with no
//! process started.

mod absent_files;
mod compile_start;
mod dot_dot;
mod hasher;
mod input_manifest;
mod reader;
mod search_tree;
mod stat_reader;

pub use absent_files::AbsentFiles;
pub use compile_start::CompileStart;
pub use dot_dot::DotDotRemover;
pub use hasher::FileHasher;
pub use input_manifest::{Checked, CommentEffect, InputManifest, REFRESH_AFTER, SourceFile};
pub use reader::BoundedReader;
