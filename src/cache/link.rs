//! Looks up a target's link.

use std::{fs, io, os::unix::ffi::OsStrExt};

use super::{
    context::{JobContext, Reused},
    key::Digest,
};
use crate::{
    jobs::Job,
    objfile::{archive, numbering::Numbering, stamps::Stamps},
};

/// A link reads nothing but the outputs of other jobs. The key covers those but for their stamps, which it returns.
pub fn key(job: &Job, context: &JobContext) -> io::Result<(Digest, Stamps)> {
    let (mut key, mut numbering) =
        (context.key(job, job.args.iter().map(|word| word.as_bytes())), Numbering::default());
    for input in &job.inputs {
        let file = fs::read(input)?;
        let members = archive::members_or_whole(&file).ok_or(io::ErrorKind::InvalidData)?;
        key = key.bytes(members.len().to_le_bytes());
        key = members.into_iter().fold(key, |key, member| key.bytes(numbering.without_stamps(member)));
    }
    let (stamps, order) = numbering.finish();
    Ok((order.into_iter().fold(key, |key, number| key.bytes(number.to_le_bytes())).finish(), stamps))
}

pub fn look_up(job: &Job, context: &JobContext, (key, stamps): &(Digest, Stamps)) -> Option<Reused> {
    context.reuse(job, &context.storage.get(key)?.0, stamps)
}

pub fn find(job: &Job, context: &JobContext) -> Option<Reused> {
    look_up(job, context, &key(job, context).ok()?)
}
