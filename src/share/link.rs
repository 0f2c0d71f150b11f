//! Links once for twins whose inputs are the same but for the processor's name.

use std::{ffi::OsStr, fs, io::Write, os::unix::ffi::OsStrExt, path::Path, sync::Arc};

use bstr::ByteSlice;

use super::{
    assembly,
    ir::IMAGE_INTRINSICS,
    kinship::{Kinship, Release},
    outcome::Outcome,
    state::{Cached, FinishedLink, State},
};
use crate::{
    jobs::{
        Executor, Job, JobResult, Monitor, Stop, hash_field, link_inputs, replace_file, without_temporary,
    },
    objfile::{archive, outline::Outline, retarget},
};

/// A link, as it is for any of a processor's twins.
struct Link<'a> {
    processor: &'a str,
    release: Release,
    twins: &'static [&'static str],
    /// A digest of the arguments and the inputs, renamed for the first of the twins.
    identity: blake3::Hash,
}

impl<'a> Link<'a> {
    fn new(job: &'a Job, release: Release, scratch: &Path) -> Result<Self, Outcome> {
        let processor = job.processor().ok_or(Outcome::Options)?;
        let (mut uses_images, mut may_name_processor) = (false, false);
        let read = link_inputs::for_each(job, |members| {
            // An object's code has been generated already, so only bitcode can still tell the twins apart.
            for outline in members.iter().filter_map(|member| Outline::read(member)) {
                let is_named = |part: &&str| outline.names.iter().any(|name| name.contains_str(part));
                uses_images |= is_named(&IMAGE_INTRINSICS);
                may_name_processor |= assembly::PROCESSOR_SYMBOLS.iter().any(is_named)
                    || outline.assembly.iter().any(|text| assembly::may_name_processor(text));
            }
            Some(())
        });
        read.or(Err(Outcome::Options))?;
        let twins = release.relatives(processor, Kinship::of_twins(uses_images));
        let first = twins.first().filter(|_| !may_name_processor).ok_or(Outcome::Processor)?;
        let mut hasher = blake3::Hasher::new();
        for word in [job.program.as_os_str()].into_iter().chain(job.args.iter().map(|word| word.as_os_str()))
        {
            let word = renamed_word(without_temporary(word, scratch).as_bytes(), processor, first);
            hash_field(&mut hasher, &word);
        }
        link_inputs::hash(job, &mut hasher, |member| {
            retarget::rename(member, processor, first).map(Into::into)
        })
        .or(Err(Outcome::Output))?;
        Ok(Self { processor, release, twins, identity: hasher.finalize() })
    }

    /// This link's output, made from that of the same link for a twin.
    fn derive(&self, output: &[u8], twin: &str) -> Result<Vec<u8>, Outcome> {
        // The linker generates the code of bitcode, and need not be of the compiler's release.
        let linker = retarget::linker(output).and_then(|line| Release::named(line, "LLD "));
        linker.filter(|linker| *linker == self.release).ok_or(Outcome::UnknownCompiler)?;
        retarget::rename(output, twin, self.processor).ok_or(Outcome::Output)
    }
}

fn renamed_word(word: &[u8], from: &str, to: &str) -> Vec<u8> {
    word.replace(format!("mcpu={from}"), format!("mcpu={to}"))
}

pub fn run(
    state: &State,
    job: &Job,
    inner: &dyn Executor,
    cached: Option<&dyn Cached>,
    monitor: Monitor,
) -> Result<JobResult, Stop> {
    let own = job.processor().unwrap_or_default();
    let is_twin =
        |other: &&str| *other != own && state.release.kinship(own, other) >= Kinship::of_twins(false);
    let twins: Vec<_> = state.graph.processors().filter(is_twin).collect();
    if twins.is_empty() {
        return inner.run(job, monitor);
    }
    let link = Link::new(job, state.release, state.graph.scratch());
    let derived = link.as_ref().map_err(|obstacle| *obstacle).and_then(|link| {
        let earlier = state.links.all().into_iter().find(|earlier| earlier.identity == link.identity);
        let from_cache = || {
            let mut twins = twins.iter().filter(|twin| link.twins.contains(twin));
            twins.find_map(|twin| Some(link.derive(&cached_output(job, twin, cached?)?, twin)))
        };
        earlier
            .map(|earlier| link.derive(&earlier.output, &earlier.processor))
            .or_else(from_cache)
            .transpose()
    });
    match derived {
        Ok(Some(output)) => {
            write_code_object(&job.output, &output)?;
            state.note(job, Outcome::Code);
            return Ok(JobResult::without_running(Vec::new()));
        }
        Ok(None) => {}
        Err(obstacle) => state.note(job, obstacle),
    }
    let result = inner.run(job, monitor)?;
    if let Some(link) = link.ok().filter(|_| is_silent_success(&result)) {
        let output = fs::read(&job.output)?;
        state.links.add(Arc::new(FinishedLink {
            identity: link.identity,
            processor: own.to_owned(),
            output,
        }));
    }
    Ok(result)
}

/// A linker's messages name temporary files, and so cannot be carried over.
fn is_silent_success(result: &JobResult) -> bool {
    result.succeeded() && result.stdout.is_empty() && result.stderr.is_empty()
}

/// A linker marks its output as executable.
fn write_code_object(path: &Path, code: &[u8]) -> Result<(), Stop> {
    replace_file(path, true, |file| file.write_all(code))
}

/// What the cache has for this link, as it would be for a twin.
fn cached_output(job: &Job, twin: &str, cached: &dyn Cached) -> Option<Vec<u8>> {
    let (own, mut twins_job) = (job.processor()?, job.clone());
    for (index, input) in job.inputs.iter().enumerate() {
        let (file, renamed) = (fs::read(input).ok()?, job.temporary(&format!(".twin-{index}")));
        let mut copy = file.clone();
        for member in archive::members_or_whole(&file)? {
            let start = member.as_ptr().addr() - file.as_ptr().addr();
            copy[start..start + member.len()].copy_from_slice(&retarget::rename(member, own, twin)?);
        }
        fs::write(&renamed, copy).ok()?;
        twins_job.replace_input(input, &renamed);
    }
    for word in &mut twins_job.args {
        *word = OsStr::from_bytes(&renamed_word(word.as_bytes(), own, twin)).into();
    }
    cached.find(&twins_job).filter(|(_, result)| is_silent_success(result)).map(|(output, _)| output)
}
