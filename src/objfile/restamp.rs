//! Gives compiled code other [stamps](super::stamps), as if it had been compiled with those.

use bstr::ByteSlice;
use object::{
    LittleEndian as LE,
    elf::{self, FileHeader64},
    read::elf::{FileHeader, SectionHeader},
};

use super::{
    bitcode, dynamic_symbols,
    outline::Outline,
    stamps::{Checksum, Stamps, UnitHash, checksum_text, overwrite},
    string_table,
};

/// The stamps to replace, as pairs of the old value and the new one.
#[derive(Default)]
pub struct Restamp {
    unit_hashes: Vec<(UnitHash, UnitHash)>,
    checksums: Vec<(Checksum, Checksum)>,
}

impl Restamp {
    /// Pairs the stamps by position. Returns `None` if `old` and `new` differ in how many they have.
    pub fn between(old: &Stamps, new: &Stamps) -> Option<Self> {
        let changes = |old: &[[u8; 16]], new: &[[u8; 16]]| {
            let pairs = old.iter().copied().zip(new.iter().copied());
            (old.len() == new.len()).then(|| pairs.filter(|(old, new)| old != new).collect())
        };
        Some(Self {
            unit_hashes: changes(&old.unit_hashes, &new.unit_hashes)?,
            checksums: changes(&old.checksums, &new.checksums)?,
        })
    }

    /// Replaces the unit hashes in any bytes, such as a diagnostic that names a symbol.
    pub fn in_text(&self, text: &[u8]) -> Vec<u8> {
        let mut restamped = text.to_vec();
        self.unit_hashes.iter().for_each(|(old, new)| overwrite(text, &mut restamped, old, new));
        restamped
    }

    /// Returns the file with the new stamps, or `None` if an old stamp may have shaped some other part of it.
    ///
    /// `is_only_linked` says that the file is an input of a link and is not delivered. Such bitcode may keep the
    /// GUIDs of its old names, because a link only needs them to be unique.
    pub fn in_file(&self, file: Vec<u8>, is_only_linked: bool) -> Option<Vec<u8>> {
        if file.is_empty() || self.unit_hashes.is_empty() && self.checksums.is_empty() {
            return Some(file);
        }
        // LLVM may name an anonymous global `anon.HASH`, where the hash covers all other names and so the old unit
        // hash.
        let is_named_by_hash = file.find_iter("anon.").any(|at| {
            file[at + 5..].first_chunk::<32>().is_some_and(|hash| hash.iter().all(u8::is_ascii_hexdigit))
        });
        match () {
            _ if is_named_by_hash && !self.unit_hashes.is_empty() => None,
            _ if file.starts_with(bitcode::MAGIC) => self.in_bitcode(&file, is_only_linked),
            _ => self.in_elf(&file),
        }
    }

    fn has_old_unit_hash(&self, bytes: &[u8]) -> bool {
        self.unit_hashes.iter().any(|(old, _)| bytes.contains_str(old))
    }

    /// Bitcode stores names and metadata strings as whole bytes in the order of their creation, so they can be
    /// overwritten in place. Constant strings are packed into bits, so one that holds a unit hash makes this fail.
    fn in_bitcode(&self, file: &[u8], is_only_linked: bool) -> Option<Vec<u8>> {
        let outline = Outline::read(file).filter(|outline| !outline.has_hash)?;
        (is_only_linked || !outline.has_guids || self.unit_hashes.is_empty()).then_some(())?;
        outline.strings?.iter().all(|string| !self.has_old_unit_hash(string)).then_some(())?;
        let mut restamped = self.in_text(file);
        for (old, new) in &self.checksums {
            overwrite(file, &mut restamped, checksum_text(old).as_bytes(), checksum_text(new).as_bytes());
        }
        Some(restamped)
    }

    fn in_elf(&self, file: &[u8]) -> Option<Vec<u8>> {
        let header = FileHeader64::<LE>::parse(file).ok()?;
        let (sections, is_linked) = (header.sections(LE, file).ok()?, header.e_type(LE) != elf::ET_REL);
        for section in sections.iter() {
            let (name, data) = (sections.section_name(LE, section).ok()?, section.data(LE, file).ok()?);
            // A unit hash can be overwritten only in these sections. Elsewhere it may decide an order: a linker
            // sorts merged strings by their hashes, and debug information may have a hashed index of names.
            let keeps_its_order = matches!(name, b".strtab" | b".dynstr" | b".note")
                || !is_linked && (name.starts_with(b".rodata") || name.starts_with(b".llvm.rodata"));
            let hides_stamps = section.sh_flags(LE).0 & elf::SHF_COMPRESSED.0 != 0
                || matches!(name, b".note.gnu.build-id" | b".llvmbc" | b".llvm.lto");
            if hides_stamps && !data.is_empty() || !keeps_its_order && self.has_old_unit_hash(data) {
                return None;
            }
        }
        let mut restamped = file.to_vec();
        self.checksums.iter().for_each(|(old, new)| overwrite(file, &mut restamped, old, new));
        if !self.has_old_unit_hash(file) {
            return Some(restamped);
        }
        // The tables are first rebuilt without any change. If that does not reproduce the file, another version of
        // the compiler or linker lays them out differently, and the edit is refused.
        let rename = |name: &[u8]| self.in_text(name);
        if is_linked {
            (dynamic_symbols::sort(file)? == file).then(|| dynamic_symbols::sort(&rename(&restamped)))?
        } else {
            (string_table::rebuild(file, file.to_vec(), &<[u8]>::to_vec)? == file)
                .then(|| string_table::rebuild(file, rename(&restamped), &rename))?
        }
    }
}
