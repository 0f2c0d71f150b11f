//! Generated toolchains: trees of files that point a build system at rocwrap.

pub mod bazel;
pub mod cmake;
pub mod environment;
pub(crate) mod follow_config;
pub mod package_list;
pub mod place;
pub mod root;
mod setup;
mod tree;
mod write;

pub use setup::Setup;
pub use tree::Tree;

/// Text as a quoted argument in CMake's language.
pub fn cmake_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$"))
}

/// Replaces each `@NAME@` in a template, in one pass, so that a value is never read as a placeholder.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('@') {
        let found = values
            .iter()
            .find_map(|(name, value)| Some((*value, after.strip_prefix(name)?.strip_prefix('@')?)));
        let (value, after) = found.unwrap_or(("@", after));
        text.extend([before, value]);
        rest = after;
    }
    text + rest
}
