//! What the cache knows of one source file or header.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::assembly::{self, Assembly};
use crate::{
    cache::key::{self, Digest},
    source_text::{
        code::Code,
        pragmas::Pragmas,
        words::{self, is_blank},
    },
};

pub struct Source {
    pub content: Digest,
    pub code: Code,
    /// The names that the file includes. This is `None` if a macro gives one of them.
    pub included_names: Option<Vec<PathBuf>>,
    /// Whether it has `#embed` or `__has_embed`, which read files as data and search for them in their own way, or
    /// a directive that starts with a digraph or trigraph, which the readers here do not see.
    pub needs_preprocessor: bool,
    pub assembly: Assembly,
    pub pragmas: Pragmas,
    /// Whether it has `#line`, so that diagnostics quote it under another name.
    pub renames_itself: bool,
    /// Whether it has `#pragma GCC system_header`, which silences the warnings in it.
    pub is_marked_as_system: bool,
}

impl Source {
    pub fn new(bytes: Vec<u8>) -> Self {
        let content = key::digest(&bytes);
        let code = Code::read(bytes);
        let text = &code.text;
        let starts_line =
            |at: usize| text[..at].iter().rfind(|byte| !is_blank(**byte)).is_none_or(|byte| *byte == b'\n');
        Self {
            content,
            included_names: code.included_names().map(|name| name.map(Path::to_owned)).collect(),
            needs_preprocessor: text.contains_str("__has_embed")
                || words::directives(text).any(|(name, _)| name == b"embed")
                || ["%:", "??="].iter().any(|hash| text.find_iter(hash).any(starts_line)),
            assembly: assembly::in_source(text),
            pragmas: Pragmas::of(text),
            renames_itself: words::renumbers_lines(text),
            is_marked_as_system: text.contains_str("system_header"),
            code,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Source {
        Source::new(text.into())
    }

    #[test]
    fn hidden_inputs_are_found_in_code_only() {
        assert!(source("#  embed \"a.bin\"").needs_preprocessor);
        assert!(source("int a;\n %:include <a.h>").needs_preprocessor);
        assert!(!source("// #embed \"a.bin\"\nprintf(\"%%: \");").needs_preprocessor);
        assert_eq!(source("// asm(MACRO)").assembly, Assembly::SelfContained);
    }
}
