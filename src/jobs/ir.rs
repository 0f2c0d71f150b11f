//! LLVM's IR as text: how to make a pass print it while it compiles, and what is known of it afterwards.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs::{self, DirEntry},
    ops::RangeInclusive,
    os::unix::ffi::OsStrExt,
    path::Path,
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::{cmdline::args, source_text::words::split_word};

pub const DIRECTORY_OPTION: &str = "-ir-dump-directory=";
/// The order in which a value's uses are listed can steer the optimiser. Clang prints it from release 22 on.
pub const USE_LISTS_OPTION: &str = "-preserve-ll-uselistorder";
/// An earlier clang writes that order only into the bitcode that this option embeds in the object.
pub const EMBEDDING_OPTION: &str = "-fembed-bitcode=bitcode";
pub const ASSEMBLY_OFFSET: &[u8] = b", !srcloc !";

/// A point at which the IR can be printed. A compile at -O0 reaches neither point.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    FrontEnd,
    Optimised,
}

impl Stage {
    /// These name the LLVM passes that open and close the optimiser's pipeline.
    pub fn option(self) -> &'static str {
        match self {
            Self::FrontEnd => "-print-before=annotation2metadata",
            Self::Optimised => "-print-after=rel-lookup-table-converter",
        }
    }

    /// How the name of the printed file ends.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::FrontEnd => "-before.ll",
            Self::Optimised => "-after.ll",
        }
    }

    pub fn file_in(self, dir: &Path) -> Option<DirEntry> {
        let is_named = |file: &DirEntry| file.file_name().as_bytes().ends_with(self.suffix().as_bytes());
        let mut files = fs::read_dir(dir).ok()?.flatten().filter(is_named);
        files.next().filter(|_| files.next().is_none())
    }
}

/// The options of `clang -cc1` that print the IR into `dir`.
pub fn printing_options(stages: &[Stage], dir: &Path, with_use_lists: bool) -> Vec<OsString> {
    let named = stages.iter().map(|stage| stage.option()).chain(with_use_lists.then_some(USE_LISTS_OPTION));
    let options = named.map(OsString::from).chain([args::joined(DIRECTORY_OPTION, dir)]);
    options.flat_map(|option| ["-mllvm".into(), option]).collect()
}

/// What decides whether a GPU pass's result can serve another processor. It is read from the front end's IR.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IrSummary {
    /// A digest of the IR without the processor's name and version. It is `None` if the text had no use-list order.
    pub digest: Option<[u8; 32]>,
    /// The values of `__oclc_ISA_version` that the code cannot tell from its own.
    pub isa_versions: RangeInclusive<u32>,
    /// Whether assembly or a `target` attribute may make the code depend on the exact processor.
    pub may_name_processor: bool,
    pub has_inline_assembly: bool,
    pub uses_images: bool,
    /// Whether the optimiser does the same for 1024 registers as for 1536.
    pub is_bounded: bool,
    /// Whether the module has nothing that a back end or a linker could reject.
    pub is_empty: bool,
}

/// The text without the comments that open it, which depend on how it was printed.
pub fn module(text: &[u8]) -> &[u8] {
    let start = text.lines_with_terminator().take_while(|line| line.starts_with(b";")).map(<[u8]>::len).sum();
    text[start..].trim_ascii_end()
}

/// The text before, of and after the constant in which [`EMBEDDING_OPTION`] has put a copy of the module.
pub fn split_at_embedded_module(text: &[u8]) -> Option<[&[u8]; 3]> {
    let (before, rest) = text.split_once_str("\n@llvm.embedded.module = ")?;
    let (definition, after) = rest.split_at(rest.find_byte(b'\n')?);
    Some([before, definition, after])
}

/// The bytes of a string whose opening quote has been read. In it `\\` is a backslash and `\XX` is any byte.
pub fn string(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match rest {
            [] => return None,
            [b'"', ..] => return Some(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', digits @ ..] => (u8::from_str_radix(digits.get(..2)?.to_str().ok()?, 16).ok()?, 3),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The parts of `text` around the source offsets of inline assembly. Any edit moves those, and only diagnostics
/// use them.
pub fn without_offsets(text: &[u8]) -> Vec<&[u8]> {
    let nodes: HashSet<_> =
        text.find_iter(ASSEMBLY_OFFSET).map(|at| split_word(&text[at + ASSEMBLY_OFFSET.len()..]).0).collect();
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in text.find_iter("\n!") {
        let (node, rest) = split_word(&text[at + 2..]);
        if nodes.contains(node) && rest.starts_with(b" = !{i64 ") {
            parts.push(&text[start..at + 2 + node.len()]);
            start = at + 2 + node.len() + rest.find_byte(b'\n').unwrap_or(rest.len());
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_offsets_of_assembly_are_left_out() {
        let text = b"call asm, !srcloc !12\n!1 = !{i64 8}\n!12 = !{i64 5550}\n!120 = !{i64 4}\n";
        assert_eq!(
            without_offsets(text).concat(),
            b"call asm, !srcloc !12\n!1 = !{i64 8}\n!12\n!120 = !{i64 4}\n"
        );
    }

    #[test]
    fn a_string_is_unescaped() {
        assert_eq!(string(br#"BC\C0\\\22", align 1"#).unwrap(), b"BC\xc0\\\"");
    }
}
