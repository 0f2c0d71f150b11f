//! The stored form of an entry: a version, a checksum, a structured value, and bytes as they were given.
//!
//! The checksum finds damage but not forgery, since its key is only the entry's name. An entry may therefore be
//! hostile, and every size in it is bounded.

use std::io::{self, Read};

use serde::{Serialize, de::DeserializeOwned};
use serde_bytes::Bytes;

use crate::cache::key::{Digest, VERSION};

/// A type that an entry may hold. `formats` lists them all, so that none escapes the test of their stored bytes.
pub trait Stored: Serialize + DeserializeOwned {}

/// A larger entry is neither written nor read, and nothing in an entry is unpacked to more than this.
pub const MAX_SIZE: u64 = 2 << 30;
/// The most that an entry's value may unpack to.
const MAX_VALUE_SIZE: usize = 64 << 20;

pub fn encode(key: &Digest, value: &impl Serialize, bytes: &[u8]) -> Option<Vec<u8>> {
    let value = postcard::to_stdvec(value).ok().filter(|value| value.len() <= MAX_VALUE_SIZE)?;
    seal(key, &value, bytes).filter(|entry| entry.len() as u64 <= MAX_SIZE)
}

fn seal(key: &Digest, value: &[u8], bytes: &[u8]) -> Option<Vec<u8>> {
    let value = postcard::to_stdvec(Bytes::new(&lz4_flex::block::compress_prepend_size(value))).ok()?;
    // The hash is keyed, so that an entry under the wrong name fails the check too.
    let checksum = blake3::Hasher::new_keyed(key).update(&value).update(bytes).finalize();
    Some([VERSION.as_bytes(), checksum.as_bytes(), &value, bytes].concat())
}

/// Reads what `decode` needs of a file or a response, and no more than `MAX_SIZE` or the `size` that it claims.
pub fn read(mut source: impl Read, size: Option<u64>) -> io::Result<Vec<u8>> {
    if size.is_some_and(|size| size > MAX_SIZE) {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut entry = Vec::new();
    source.by_ref().take(VERSION.len() as u64).read_to_end(&mut entry)?;
    if entry == VERSION.as_bytes() {
        let rest = |size: u64| size.saturating_sub(VERSION.len() as u64);
        entry.try_reserve_exact(size.map_or(0, rest) as usize)?;
        // Asking for one byte more lets an HTTP client see the end of the body and keep its connection.
        source.take(rest(size.unwrap_or(MAX_SIZE)) + 1).read_to_end(&mut entry)?;
    }
    if entry.len() as u64 > size.unwrap_or(MAX_SIZE) {
        Err(io::ErrorKind::FileTooLarge.into())
    } else {
        Ok(entry)
    }
}

pub fn decode<T: DeserializeOwned>(key: &Digest, mut entry: Vec<u8>) -> Option<(T, Vec<u8>)> {
    let (checksum, content) = entry.strip_prefix(VERSION.as_bytes())?.split_first_chunk::<32>()?;
    if blake3::keyed_hash(key, content) != *checksum {
        return None;
    }
    let (packed, bytes): (&[u8], _) = postcard::take_from_bytes(content).ok()?;
    if u32::from_le_bytes(*packed.first_chunk()?) as usize > MAX_VALUE_SIZE {
        return None;
    }
    let unpacked = lz4_flex::block::decompress_size_prepended(packed).ok()?;
    let (value, []) = postcard::take_from_bytes(&unpacked).ok()? else { return None };
    entry.drain(..entry.len() - bytes.len());
    Some((value, entry))
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: Digest = [1; 32];

    fn entry() -> Vec<u8> {
        encode(&KEY, &"warnings", b"an object").unwrap()
    }

    #[test]
    fn comes_back_under_its_own_key_only() {
        assert_eq!(decode(&KEY, entry()), Some(("warnings".to_owned(), b"an object".to_vec())));
        assert_eq!(decode::<String>(&[2; 32], entry()), None);
    }

    #[test]
    fn a_cut_or_a_changed_byte_at_any_offset_is_a_miss() {
        for offset in 0..entry().len() {
            assert_eq!(decode::<String>(&KEY, entry()[..offset].to_vec()), None, "cut at {offset}");
            let mut changed = entry();
            changed[offset] ^= 1;
            assert_eq!(decode::<String>(&KEY, changed), None, "changed at {offset}");
        }
    }

    #[test]
    fn a_value_that_unpacks_past_the_limit_is_a_miss_though_its_checksum_is_right() {
        let length_read_back = |length: usize| {
            let value = postcard::to_stdvec(Bytes::new(&vec![0; length])).unwrap();
            let entry = seal(&KEY, &value, &[]).unwrap();
            decode::<serde_bytes::ByteBuf>(&KEY, entry).map(|(value, _)| value.len())
        };
        assert_eq!(length_read_back(MAX_VALUE_SIZE - 4), Some(MAX_VALUE_SIZE - 4));
        assert_eq!(length_read_back(MAX_VALUE_SIZE), None);
    }

    #[test]
    fn a_list_that_claims_more_items_than_it_has_is_a_miss() {
        let entry = encode(&KEY, &u64::MAX, &[]).unwrap();
        assert_eq!(decode::<Vec<String>>(&KEY, entry), None);
    }

    #[test]
    fn an_endless_source_is_not_read_to_its_end() {
        let endless = || VERSION.as_bytes().chain(io::repeat(0));

        for size in [100, MAX_SIZE + 1] {
            assert_eq!(read(endless(), Some(size)).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
        }
        assert_eq!(read(io::repeat(0), None).unwrap().len(), VERSION.len());
    }
}
