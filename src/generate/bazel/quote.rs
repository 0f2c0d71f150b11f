//! Quoting for Bazel's files.

use crate::error::{Error, Result};

/// Quotes text as one word of an rc file. The result is also a valid Starlark string.
pub fn quoted(text: &str) -> Result<String> {
    if text.contains(char::is_control) {
        return Err(Error::new(format!(
            "{text:?} holds a control character, which cannot be written into Bazel's files"
        ))
        .remedy("use a path without one"));
    }
    Ok(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
}
