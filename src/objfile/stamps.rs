//! Stamps are the values in compiled code that only label it: the hash of a unit's ID in the names of symbols, and
//! the checksum of each source in debug information. Code that differs only in them need not be compiled again.

use bstr::ByteSlice;
use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

/// The hash of a compilation unit's ID, as the sixteen hexadecimal digits that symbol names hold.
pub type UnitHash = [u8; 16];
/// A file's MD5.
pub type Checksum = [u8; 16];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamps {
    pub unit_hashes: Vec<UnitHash>,
    pub checksums: Vec<Checksum>,
}

/// Returns the hash that clang puts into symbol names for `-cuid=ID`. clang drops leading zeroes, and a shorter
/// hash cannot be swapped in place, so that case gives `None`.
pub fn unit_hash(id: &[u8]) -> Option<UnitHash> {
    format!("{:x}", u128::from_le_bytes(Md5::digest(id).into()) as u64).into_bytes().try_into().ok()
}

pub fn checksum(content: &[u8]) -> Checksum {
    Md5::digest(content).into()
}

/// Spells a checksum as IR and bitcode do.
pub fn checksum_text(checksum: &Checksum) -> String {
    format!("{:032x}", u128::from_be_bytes(*checksum))
}

pub fn parse_checksum(text: &[u8]) -> Option<Checksum> {
    let checksum = u128::from_str_radix(text.to_str().ok()?, 16).ok()?.to_be_bytes();
    Some(checksum).filter(|checksum| checksum_text(checksum).as_bytes() == text)
}

/// Writes `new` into `copy` at each place where `original` has `old`. The two must have the same length.
pub fn overwrite(original: &[u8], copy: &mut [u8], old: &[u8], new: &[u8]) {
    original.find_iter(old).for_each(|at| copy[at..at + old.len()].copy_from_slice(new));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_that_of_clang() {
        assert_eq!(unit_hash(b"abc"), Some(*b"b04fd23c98500190"));
    }
}
