//! The stored form of an entry: a version, a checksum, and the compressed content.

use serde::{Serialize, de::DeserializeOwned};

use crate::cache::key::Digest;

const VERSION: &[u8] = b"rocwrap2";
/// An entry that would unpack to more is neither written nor read.
pub const MAX_SIZE: u64 = 2 << 30;

/// A structured value, then raw bytes.
pub fn encode(key: &Digest, value: &impl Serialize, bytes: &[u8]) -> Option<Vec<u8>> {
    let mut content = postcard::to_stdvec(value).ok()?;
    content.extend_from_slice(bytes);
    if content.len() as u64 > MAX_SIZE {
        return None;
    }
    let packed = zstd::bulk::compress(&content, 1).ok()?;
    // Keyed, so that an entry under the wrong name fails the check too.
    Some([VERSION, blake3::keyed_hash(key, &packed).as_bytes(), &packed].concat())
}

pub fn decode<T: DeserializeOwned>(key: &Digest, entry: &[u8]) -> Option<(T, Vec<u8>)> {
    let (checksum, packed) = entry.strip_prefix(VERSION)?.split_first_chunk::<32>()?;
    if blake3::keyed_hash(key, packed) != *checksum {
        return None;
    }
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok()?.filter(|size| *size <= MAX_SIZE)?;
    let mut content = zstd::bulk::decompress(packed, size as usize).ok()?;
    let (value, bytes) = postcard::take_from_bytes(&content).ok()?;
    content.drain(..content.len() - bytes.len());
    Some((value, content))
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
        assert_eq!(decode(&KEY, &entry()), Some(("warnings".to_owned(), b"an object".to_vec())));
        assert_eq!(decode::<String>(&[2; 32], &entry()), None);
    }

    #[test]
    fn a_cut_or_a_changed_byte_at_any_offset_is_a_miss() {
        for offset in 0..entry().len() {
            assert_eq!(decode::<String>(&KEY, &entry()[..offset]), None, "cut at {offset}");
            let mut changed = entry();
            changed[offset] ^= 1;
            assert_eq!(decode::<String>(&KEY, &changed), None, "changed at {offset}");
        }
    }
}
