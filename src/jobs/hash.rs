//! Hashes the parts of a job, for whoever has to tell whether two jobs are the same.

/// Adds a field with its length, so that two lists of fields never run together.
pub fn hash_field(hasher: &mut blake3::Hasher, field: &[u8]) {
    hasher.update(&(field.len() as u64).to_le_bytes()).update(field);
}
