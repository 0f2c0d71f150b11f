//! The IR that the front end hands to the optimiser, read from a compile while it runs.
//!
//! Compiling in two steps would be simpler, but cannot stand for every compile. `share/resume.rs` has the reasons.

use std::{ffi::OsString, fs, io, path::PathBuf};

use bstr::ByteSlice;
use indexmap::IndexSet;

use super::clang::Pass;
use crate::{
    cache::{
        key::{Digest, Key},
        tools::IrPrinting,
    },
    jobs::ir::{self, ASSEMBLY_OFFSET, Stage},
    objfile::{
        splice,
        stamps::{self, Checksum},
        use_lists,
    },
};

const BANNER: &str = "; *** IR Dump Before Annotation2MetadataPass on [module] ***\n";

#[derive(Clone)]
pub struct IrKey {
    /// The digest leaves out the unit's hash and the files' checksums, which can be changed in the output.
    pub digest: Digest,
    pub checksums: Vec<Checksum>,
    pub has_inline_assembly: bool,
}

pub struct IrDump<'a> {
    pass: &'a Pass<'a>,
    dir: PathBuf,
    /// Whether the order of each value's uses, which the key has to cover, comes from embedded bitcode.
    embeds_bitcode: bool,
}

impl<'a> IrDump<'a> {
    /// Returns `None` if the IR tier cannot serve this pass.
    pub fn new(pass: &'a Pass<'a>) -> Option<Self> {
        let job = pass.job;
        // The embedded bitcode must not reach the user, so the output has to be an object that is linked here.
        let may_embed = job.target.is_some()
            && job.has("-emit-obj")
            && !job.emits_bitcode()
            && pass.context.graph.links_targets()
            && !job.has("-fsanitize=*");
        let embeds_bitcode = match pass.context.tools.ir_printing {
            // A coverage map changes with almost any edit, and split debug information has a hash of itself.
            _ if job.has_any(&["-fcoverage-mapping", "-split-dwarf-file"]) || job.embeds_arguments() => {
                return None;
            }
            IrPrinting::WithUseLists => false,
            IrPrinting::WithoutUseLists if may_embed => true,
            _ => return None,
        };
        Some(Self { pass, dir: job.temporary(".ir"), embeds_bitcode })
    }

    pub fn options(&self) -> Vec<OsString> {
        let mut options = ir::printing_options(&[Stage::FrontEnd], &self.dir, !self.embeds_bitcode);
        options.extend(self.embeds_bitcode.then(|| ir::EMBEDDING_OPTION.into()));
        options
    }

    pub fn clear(&self) {
        _ = fs::remove_dir_all(&self.dir);
    }

    /// How many bytes of IR have been printed so far.
    pub fn size(&self) -> Option<u64> {
        Some(Stage::FrontEnd.file_in(&self.dir)?.metadata().ok()?.len())
    }

    /// Whether the file is complete at this size. After the banner, LLVM writes whole blocks until it closes the file.
    pub fn is_closed_at(&self, size: u64) -> bool {
        !size.saturating_sub(BANNER.len() as u64).is_multiple_of(512)
    }

    /// The key of the printed IR, if the file still has `size` bytes. If those are only a part of the module, the key
    /// finds no entry.
    pub fn key(&self, size: u64) -> Option<IrKey> {
        let text = fs::read(Stage::FrontEnd.file_in(&self.dir)?.path())
            .ok()
            .filter(|text| text.len() as u64 == size)?;
        let (pass, mut text) = (self.pass, ir::module(&text).to_vec());
        let mut key = pass.keys.after_front_end.clone().bytes("ir");
        if self.embeds_bitcode {
            // The embedded bitcode has the paths and stamps that the key leaves out, so only its use lists go into the
            // key.
            let [before, definition, after] = ir::split_at_embedded_module(&text)?;
            let orders = use_lists::read(&ir::string(definition.split_once_str(" c\"")?.1)?)?;
            key = key.bytes(object::bytes_of_slice(&orders));
            text = [before, after].concat();
        }
        let checksums = number_checksums(&mut text);
        for hash in pass.context.stamps(Vec::new()).unit_hashes {
            // A NUL marks the hash's place, since printed IR has none.
            text = text.replace(hash, "\0");
        }
        let path_line =
            text.lines_with_terminator().next().filter(|line| line.starts_with(b"source_filename = "));
        let text = &text[path_line.filter(|_| !pass.shows_source_path()).map_or(0, <[u8]>::len)..];
        let parts = if pass.keeps_offsets { vec![text] } else { ir::without_offsets(text) };
        let digest = parts.into_iter().fold(key, Key::bytes).finish();
        Some(IrKey { digest, checksums, has_inline_assembly: text.contains_str(ASSEMBLY_OFFSET) })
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

/// Replaces each checksum by its number, and returns the checksums in that order. No string of data can look like such
/// a field, since its quotes would be escaped.
fn number_checksums(text: &mut [u8]) -> Vec<Checksum> {
    const FIELD: &str = "checksumkind: CSK_MD5, checksum: \"";
    let mut checksums = IndexSet::new();
    for at in text.find_iter(FIELD).map(|at| at + FIELD.len()).collect::<Vec<_>>() {
        let Some(digits) = text[at..].first_chunk_mut::<32>() else { continue };
        let Some(checksum) = stamps::parse_checksum(digits) else { continue };
        let (number, _) = checksums.insert_full(checksum);
        digits.copy_from_slice(format!("{number:#>32}").as_bytes());
    }
    checksums.into_iter().collect()
}
