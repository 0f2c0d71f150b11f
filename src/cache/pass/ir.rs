//! The IR that the front end hands to the optimiser, read from a compile while it runs.
//!
//! Compiling in two steps, to bitcode and from it, would be simpler. But the second step cannot point its warnings
//! at the source, does not see options such as `-ffp-contract=fast`, and numbers its new symbols differently.

use std::{collections::HashSet, ffi::OsString, fs, io, path::PathBuf};

use bstr::ByteSlice;

use super::clang::{DEBUG_OPTIONS, Pass};
use crate::{
    cache::{
        key::{Digest, Key},
        scan::words::split_word,
        tools::IrPrinting,
    },
    cmdline::args,
    objfile::{splice, use_lists},
};

/// How the text shows the module that `-fembed-bitcode` adds to itself.
const EMBEDDED_MODULE: &str = "\n@llvm.embedded.module = ";

const BANNER: &str = "; *** IR Dump Before Annotation2MetadataPass on [module] ***\n";
const ASSEMBLY_OFFSET: &[u8] = b", !srcloc !";

#[derive(Clone, Copy)]
pub struct IrKey {
    pub digest: Digest,
    pub has_inline_assembly: bool,
}

pub struct IrDump<'a> {
    pass: &'a Pass<'a>,
    dir: PathBuf,
    /// The order in which a value's uses are listed can steer the optimiser, so the key has to cover it. A clang
    /// that cannot print that order still writes it into the bitcode that it embeds.
    embeds_bitcode: bool,
}

impl<'a> IrDump<'a> {
    /// Returns `None` if the IR tier cannot serve this pass.
    pub fn new(pass: &'a Pass<'a>) -> Option<Self> {
        let job = pass.job;
        // The embedded bitcode must not reach the user, so the output has to be an object that is linked here.
        let may_embed = job.target.is_some()
            && !job.emits_bitcode()
            && pass.context.graph.links_targets()
            && !job.has("-fsanitize=*");
        let embeds_bitcode = match pass.context.tools.ir_printing {
            // With debug information, almost any edit changes the IR.
            _ if job.has_any(DEBUG_OPTIONS) => return None,
            IrPrinting::WithUseLists => false,
            IrPrinting::WithoutUseLists if may_embed => true,
            _ => return None,
        };
        Some(Self { pass, dir: pass.temporary(".ir"), embeds_bitcode })
    }

    /// The LLVM pass that is named here opens every pipeline above -O0.
    pub fn options(&self) -> Vec<OsString> {
        let printing = ["-mllvm", "-print-before=annotation2metadata", "-mllvm"].map(OsString::from);
        let use_lists: &[&str] = if self.embeds_bitcode {
            &["-fembed-bitcode=bitcode"]
        } else {
            &["-mllvm", "-preserve-ll-uselistorder"]
        };
        let dir = args::joined("-ir-dump-directory=", &self.dir);
        printing.into_iter().chain([dir]).chain(use_lists.iter().map(Into::into)).collect()
    }

    pub fn clear(&self) {
        _ = fs::remove_dir_all(&self.dir);
    }

    fn file(&self) -> Option<fs::DirEntry> {
        let mut files = fs::read_dir(&self.dir).ok()?.flatten();
        files.next().filter(|_| files.next().is_none())
    }

    /// How much has been printed.
    pub fn size(&self) -> Option<u64> {
        Some(self.file()?.metadata().ok()?.len())
    }

    /// Whether the file is complete at this size. After the banner, LLVM writes whole blocks until it closes the file.
    pub fn is_closed_at(&self, size: u64) -> bool {
        !size.saturating_sub(BANNER.len() as u64).is_multiple_of(512)
    }

    /// The key of the first `size` bytes. If those are only a part of the module, nothing is stored under it.
    pub fn key(&self, size: u64) -> Option<IrKey> {
        let text = fs::read(self.file()?.path()).ok().filter(|text| text.len() as u64 == size)?;
        let (mut key, mut parts) = (self.pass.key.clone().bytes("ir"), vec![&text[..]]);
        if !self.pass.keeps_offsets {
            parts = without_offsets(&text);
        }
        if self.embeds_bitcode && parts.len() > 1 {
            // The bitcode holds the offsets too, so only its use lists may count.
            let (before, rest) = parts[0].split_once_str(EMBEDDED_MODULE)?;
            let (definition, after) = rest.split_once_str("\n")?;
            let orders = use_lists::read(&string_constant(definition)?)?;
            key = key.bytes(before).bytes(object::bytes_of_slice(&orders));
            parts[0] = after;
        }
        let digest = parts.into_iter().fold(key, Key::bytes).finish();
        Some(IrKey { digest, has_inline_assembly: text.contains_str(ASSEMBLY_OFFSET) })
    }

    /// Takes the embedded bitcode out of the object that the compile has written, so that no link sees it.
    pub fn clean_output(&self) -> io::Result<()> {
        if !self.embeds_bitcode {
            return Ok(());
        }
        let output = &self.pass.job.output;
        fs::write(output, splice::exclude(&fs::read(output)?, ".llvmbc").ok_or(io::ErrorKind::InvalidData)?)
    }
}

/// The bytes of `c"..."`, in which `\\` is a backslash and `\XX` is any other byte that is not printable.
fn string_constant(definition: &[u8]) -> Option<Vec<u8>> {
    let mut rest = definition.split_once_str(" c\"")?.1;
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
fn without_offsets(text: &[u8]) -> Vec<&[u8]> {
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
    fn a_string_constant_is_unescaped() {
        assert_eq!(string_constant(br#"constant [5 x i8] c"BC\C0\\\22", align 1"#).unwrap(), b"BC\xc0\\\"");
    }
}
