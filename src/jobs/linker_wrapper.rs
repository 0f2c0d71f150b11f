//! Splits the new offload driver's last step, which generates the code of all targets, into a job for each.

use std::{ffi::OsString, fs, os::unix::ffi::OsStrExt};

use bstr::ByteSlice;

use super::{
    job::{Job, JobKind, before_path},
    link_inputs, listing,
    local::LocalExecutor,
    stop::Stop,
};
use crate::cmdline::{args, run};

const THREADS: &str = "--wrapper-jobs=*";

/// The options whose whole effect shows in the commands that the wrapper lists.
const PASSED_ON: &[&str] = &[
    "-o",
    "--should-extract=*",
    "--device-compiler=*",
    "--device-linker=*",
    "--device-debug",
    "--host-triple=*",
    "--linker-path=*",
    "--emit-fatbin-only",
    "--compress",
    "--compression-level=*",
    "--no-canonical-prefixes",
    "--offload-opt=*",
    "--opt-level=*",
    THREADS,
];

/// The jobs that `wrapper` would run, or `None` if it has to run whole. The packager's output has to exist.
pub fn split(wrapper: &Job, packager: &Job) -> Result<Option<Vec<Job>>, Stop> {
    let is_understood = |word: &OsString| {
        let is_file = *word == wrapper.output || wrapper.inputs.iter().any(|input| input == word);
        // The wrapper's listing has no quotes, so a word with a space or a quote could not be read back.
        word.as_bytes().find_byteset(" \t\r\n\"").is_none()
            && (is_file || PASSED_ON.iter().any(|option| args::matches(word.as_bytes(), option)))
    };
    if !wrapper.args.iter().all(is_understood) {
        return Ok(None);
    }
    let mut command = run::command_in(&wrapper.program, &wrapper.env);
    // With several threads, the wrapper prints its commands over each other.
    command
        .args(wrapper.args.iter().filter(|word| !args::matches(word.as_bytes(), THREADS)))
        .arg("--dry-run");
    let result = LocalExecutor::default().query(command)?;
    let listing =
        listing::parse(&result.stderr).filter(|listing| result.succeeded() && listing.notes.is_empty());
    Ok(listing.and_then(|listing| jobs(listing.commands, wrapper, packager)))
}

fn jobs(mut commands: Vec<Vec<OsString>>, wrapper: &Job, packager: &Job) -> Option<Vec<Job>> {
    let bundle = commands.pop()?;
    let mut jobs =
        commands.into_iter().map(|words| link(words, wrapper, packager)).collect::<Option<Vec<_>>>()?;
    let mut bundler = Job::from_listing(bundle, &wrapper.env, &jobs).ok()?;
    (bundler.kind == JobKind::Bundle && bundler.inputs.len() == packager.inputs.len()).then_some(())?;
    bundler.set_output(wrapper.output.clone());
    jobs.push(bundler);
    jobs.iter().all(|job| job.program.parent() == wrapper.program.parent()).then_some(jobs)
}

/// Makes a job of one link that the wrapper has listed. The wrapper would unpack the target's bitcode into a file for
/// that link, so the bitcode gets that file's name here. The name matters: clang links `x.o` as it is, but optimises
/// `x.bc` once more first.
fn link(words: Vec<OsString>, wrapper: &Job, packager: &Job) -> Option<Job> {
    let mut job = Job::from_listing(words, &wrapper.env, &[]).ok().filter(|job| job.kind == JobKind::Link)?;
    let (scratch, dump_prefix) = (wrapper.output.parent()?, job.value_after("-dumpdir"));
    let is_input = |word: &&OsString| {
        before_path(word, scratch).is_some() && **word != job.output && Some(word.as_os_str()) != dump_prefix
    };
    let [input] = job.args.iter().filter(is_input).collect::<Vec<_>>()[..] else { return None };
    let (packed, target) = packager.images().find(|(_, target)| job.has(&format!("-mcpu={target}")))?;
    _ = fs::remove_file(input);
    link_inputs::link_or_copy(packed, input.as_ref()).ok()?;
    (job.inputs, job.target) = (vec![input.into()], Some(target.to_owned()));
    Some(job)
}
