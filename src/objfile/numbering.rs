//! Replaces the [stamps](super::stamps) in the inputs of a link by numbers, counted in the order in which the
//! stamps first appear. Two links whose inputs are equal after that give code that differs only in those stamps.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;

use super::{
    bitcode, debug_files, module_content,
    restamp::Restamp,
    retarget,
    stamps::{Checksum, Stamps, UnitHash},
};

/// The symbol with this prefix only marks its compilation unit, so the order in which its name sorts changes no
/// code.
const UNIT_MARKER: &[u8] = b"__hip_cuid_";
/// Under `-fgpu-rdc`, clang appends one of these and the unit's hash to the name of each static kernel and
/// variable.
const POSTFIXES: [&[u8]; 2] = [b".intern.", b".static."];

#[derive(Default)]
pub struct Numbering {
    unit_hashes: IndexSet<UnitHash>,
    checksums: IndexSet<Checksum>,
    guids: IndexSet<u64>,
    /// For each static name, the hash and the number of every unit that defines it.
    namesakes: BTreeMap<Vec<u8>, Vec<(UnitHash, usize)>>,
}

impl Numbering {
    /// Returns bytes to be hashed in place of the file; they are not a valid object. If the file's stamps cannot be
    /// replaced safely, it is returned unchanged.
    pub fn without_stamps(&mut self, file: &[u8]) -> Vec<u8> {
        let (mut own, mut numbered) = (Stamps::default(), Stamps::default());
        let names = retarget::names(file).unwrap_or_default();
        let hashed = names.iter().filter_map(|name| name.split_last_chunk::<16>()).filter(|(start, hash)| {
            (*start == UNIT_MARKER || POSTFIXES.iter().any(|postfix| start.ends_with(postfix)))
                && hash.iter().all(u8::is_ascii_hexdigit)
        });
        for (start, hash) in hashed {
            let (number, _) = self.unit_hashes.insert_full(*hash);
            if start != UNIT_MARKER {
                self.namesakes.entry(start.to_vec()).or_default().push((*hash, number));
            }
            if !own.unit_hashes.contains(hash) {
                own.unit_hashes.push(*hash);
                numbered.unit_hashes.push(stamp_for(number));
            }
        }
        let is_bitcode = file.starts_with(bitcode::MAGIC);
        for checksum in is_bitcode.then(|| debug_files::checksums(file)).flatten().into_iter().flatten() {
            own.checksums.push(checksum);
            numbered.checksums.push(stamp_for(self.checksums.insert_full(checksum).0));
        }

        let restamped =
            Restamp::between(&own, &numbered).and_then(|restamp| restamp.in_file(file.to_vec(), true));
        let Some(restamped) = restamped else { return file.to_vec() };
        let mut number_of_guid = |guid| self.guids.insert_full(guid).0 as u64;
        is_bitcode
            .then(|| module_content::read(&restamped, &mut number_of_guid))
            .flatten()
            .unwrap_or(restamped)
    }

    /// Returns the stamps in the order of their numbers. The second value is the order in which names that differ
    /// only in their unit's hash sort. It belongs in the key, because the code generator sorts symbols by name.
    pub fn finish(self) -> (Stamps, Vec<usize>) {
        let order = self.namesakes.into_values().flat_map(|units| units.into_iter().sorted());
        let stamps = Stamps {
            unit_hashes: Vec::from_iter(self.unit_hashes),
            checksums: Vec::from_iter(self.checksums),
        };
        (stamps, order.map(|(_, number)| number).collect())
    }
}

/// Spells a number as a stamp. It uses the letters `g` to `v`, so that it cannot equal a real hash in hexadecimal.
fn stamp_for(number: usize) -> [u8; 16] {
    std::array::from_fn(|digit| b'g' + ((number as u64) >> (4 * digit) & 15) as u8)
}
