//! The peak of each job when it last ran.
//!
//! The file is a table of fixed size, in which a newer job may take an older one's slot. A wrong or lost figure costs
//! only time, so there is no lock.

use std::{fs::File, os::unix::fs::FileExt};

use crate::sys::{host::Host, state_dir};

const FILE: &str = "memory-peaks-v1";
const SLOTS: u64 = 1 << 19;

pub struct History(File);

impl History {
    pub fn open(host: &Host) -> Option<Self> {
        state_dir::file_in(state_dir::LASTING, FILE, host).map(Self)
    }

    pub fn peak(&self, job: &[u8]) -> Option<u64> {
        let ((offset, tag), mut slot) = (place(job), [0; 8]);
        self.0.read_exact_at(&mut slot, offset).ok()?;
        let slot = u64::from_le_bytes(slot);
        (slot >> 32 == tag).then_some(u64::from(slot as u32) << 10)
    }

    pub fn record(&self, job: &[u8], peak: u64) {
        let (offset, tag) = place(job);
        _ = self.0.write_all_at(&(tag << 32 | (peak >> 10).min(u32::MAX.into())).to_le_bytes(), offset);
    }
}

/// A slot has a tag that tells its job from others in the upper half, and the peak in KiB in the lower.
fn place(job: &[u8]) -> (u64, u64) {
    let hash = u64::from_le_bytes(*blake3::hash(job).as_bytes().first_chunk().unwrap());
    (hash % SLOTS * 8, hash >> 32)
}
