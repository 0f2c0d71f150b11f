//! The IR that the front end hands to the optimiser, read from a compile while it runs.
//!
//! Compiling in two steps, to bitcode and from it, would be simpler, but can give another object: the
//! second step no longer sees language options such as `-ffp-contract=fast`.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use memchr::memmem;

use crate::{
    cache::{
        bytes::split_word,
        key::{Digest, Key},
        scan::has_assembler_include,
    },
    cmdline::args,
};

/// The first release that can print IR to a file. Printing to stderr costs more than it could save.
pub const FIRST_CLANG: u32 = 18;

pub struct Dump {
    dir: PathBuf,
    key: Key,
    keeps_offsets: bool,
    last_size: u64,
    /// The size at which the file was last read, and its key then.
    read: Option<(u64, Option<Digest>)>,
}

impl Dump {
    /// `key` covers all but the source. With `keeps_offsets`, the output shows where inline assembly stood.
    pub fn new(dir: PathBuf, key: Key, keeps_offsets: bool) -> Self {
        Self { dir, key, keeps_offsets, last_size: 0, read: None }
    }

    /// The pass named here opens every pipeline above -O0.
    pub fn options(&self) -> [OsString; 4] {
        [
            "-mllvm".into(),
            "-print-before=annotation2metadata".into(),
            "-mllvm".into(),
            args::joined("-ir-dump-directory=", &self.dir),
        ]
    }

    /// A key to look up, once the file has stopped growing. If the compiler had only paused, the key is
    /// that of half a module, which was never stored.
    pub fn poll(&mut self) -> Option<Digest> {
        let (path, size) = self.file()?;
        let is_still = std::mem::replace(&mut self.last_size, size) == size;
        (is_still && self.read.is_none_or(|(read, _)| read != size)).then(|| self.read(&path, size))?
    }

    /// The key to store under, once the compile is over.
    pub fn finish(mut self) -> Option<Digest> {
        let (path, size) = self.file()?;
        match self.read {
            Some((read, key)) if read == size => key,
            _ => self.read(&path, size),
        }
    }

    fn file(&self) -> Option<(PathBuf, u64)> {
        let mut files = fs::read_dir(&self.dir).ok()?.flatten();
        let file = files.next().filter(|_| files.next().is_none())?;
        Some((file.path(), file.metadata().ok()?.len()))
    }

    fn read(&mut self, path: &Path, size: u64) -> Option<Digest> {
        let text =
            fs::read(path).ok().filter(|text| text.len() as u64 == size && !has_assembler_include(text));
        let key = text.map(|text| {
            let parts = if self.keeps_offsets { vec![&text[..]] } else { without_offsets(&text) };
            parts.into_iter().fold(self.key.clone().bytes("ir"), Key::bytes).finish()
        });
        self.read = Some((size, key));
        key
    }
}

/// Inline assembly carries its offset among all the sources, which any edit moves. Only diagnostics use it.
fn without_offsets(text: &[u8]) -> Vec<&[u8]> {
    const MARK: &[u8] = b", !srcloc !";
    let nodes: HashSet<_> =
        memmem::find_iter(text, MARK).map(|at| split_word(&text[at + MARK.len()..]).0).collect();
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in memmem::find_iter(text, b"\n!") {
        let (node, rest) = split_word(&text[at + 2..]);
        if nodes.contains(node) && rest.starts_with(b" = !{i64 ") {
            parts.push(&text[start..at + 2 + node.len()]);
            start = at + 2 + node.len() + memchr::memchr(b'\n', rest).unwrap_or(rest.len());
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
}
