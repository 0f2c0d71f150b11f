//! The stored form of an entry: a version, a checksum, a structured value, and bytes as they were given.

use serde::{Serialize, de::DeserializeOwned};
use serde_bytes::Bytes;

use crate::cache::key::Digest;

const VERSION: &[u8] = b"rocwrap3";
/// A larger entry is neither written nor downloaded, and a job's output is not unpacked to more.
pub const MAX_SIZE: u64 = 2 << 30;

pub fn encode(key: &Digest, value: &impl Serialize, bytes: &[u8]) -> Option<Vec<u8>> {
    let value = lz4::block::compress(&postcard::to_stdvec(value).ok()?, None, true).ok()?;
    let value = postcard::to_stdvec(Bytes::new(&value)).ok()?;
    // Keyed, so that an entry under the wrong name fails the check too.
    let checksum = blake3::Hasher::new_keyed(key).update(&value).update(bytes).finalize();
    Some([VERSION, checksum.as_bytes(), &value, bytes].concat())
        .filter(|entry| entry.len() as u64 <= MAX_SIZE)
}

pub fn decode<T: DeserializeOwned>(key: &Digest, mut entry: Vec<u8>) -> Option<(T, Vec<u8>)> {
    let (checksum, content) = entry.strip_prefix(VERSION)?.split_first_chunk::<32>()?;
    if blake3::keyed_hash(key, content) != *checksum {
        return None;
    }
    let (value, bytes) = postcard::take_from_bytes(content).ok()?;
    let value = postcard::from_bytes(&lz4::block::decompress(value, None).ok()?).ok()?;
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
}
