//! The input files of a target's link, and telling two links apart by them.
//!
//! The stand-in, the cache and sharing each ask whether two links are the same, and each overlooks other differences:
//! only the names of temporary files, also the stamps, or also the processor's name. So each needs a digest of its own.

use std::{borrow::Cow, fs, io, path::Path};

use super::{hash::hash_field, job::Job};
use crate::objfile::archive;

/// Calls `visit` for each input with its members, or with the whole file if it is no archive. The names of the members
/// are left out, since the driver chooses them at random.
pub fn for_each(job: &Job, mut visit: impl FnMut(&[&[u8]]) -> Option<()>) -> io::Result<()> {
    job.inputs.iter().try_for_each(|input| {
        let file = fs::read(input)?;
        let visited = archive::members_or_whole(&file).and_then(|members| visit(&members));
        visited.ok_or(io::ErrorKind::InvalidData.into())
    })
}

/// Adds each object in the inputs, in the form that `normalise` gives it. Fails if that gives `None`.
pub fn hash(
    job: &Job,
    hasher: &mut blake3::Hasher,
    mut normalise: impl FnMut(&[u8]) -> Option<Cow<[u8]>>,
) -> io::Result<()> {
    for_each(job, |members| {
        hash_field(hasher, &members.len().to_le_bytes());
        members.iter().try_for_each(|member| normalise(member).map(|member| hash_field(hasher, &member)))
    })
}

/// Gives an input a second name.
pub fn link_or_copy(input: &Path, new_name: &Path) -> io::Result<()> {
    fs::hard_link(input, new_name).or_else(|_| fs::copy(input, new_name).map(drop))
}
