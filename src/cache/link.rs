//! Looks up a target's link.

use std::{io, os::unix::ffi::OsStrExt};

use super::{
    context::{JobContext, Reused},
    key::Digest,
};
use crate::{
    jobs::{Job, link_inputs},
    objfile::{numbering::Numbering, stamps::Stamps},
};

/// A link reads nothing but the outputs of other jobs. Returns a key that covers those outputs without their stamps,
/// and the stamps.
pub fn key(job: &Job, context: &JobContext) -> io::Result<(Digest, Stamps)> {
    let (mut key, mut numbering) =
        (context.key(job, job.args.iter().map(|word| word.as_bytes())), Numbering::default());
    link_inputs::hash(job, &mut key.0, |member| Some(numbering.without_stamps(member).into()))?;
    let (stamps, order) = numbering.finish();
    Ok((order.into_iter().fold(key, |key, number| key.bytes(number.to_le_bytes())).finish(), stamps))
}

pub fn look_up(job: &Job, context: &JobContext, (key, stamps): &(Digest, Stamps)) -> Option<Reused> {
    context.reuse(job, &context.storage.get(key)?.0, stamps)
}

pub fn find(job: &Job, context: &JobContext) -> Option<Reused> {
    look_up(job, context, &key(job, context).ok()?)
}
