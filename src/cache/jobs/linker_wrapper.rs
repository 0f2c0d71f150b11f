//! Splits the new driver's last step, which generates code for all targets, into a job for each.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{Job, Kind, before_temporary, listing};
use crate::cache::{Stop, process, session::Session};

/// The jobs that `wrapper` would run, or `None` if it has to run whole. Its input has to exist.
pub fn split(wrapper: &Job, packager: &Job, session: &Session) -> Result<Option<Vec<Job>>, Stop> {
    // Its listing has no quotes.
    let is_ambiguous =
        |word: &OsString| word.as_bytes().iter().any(|byte| byte.is_ascii_whitespace() || *byte == b'"');
    if !wrapper.makes_fatbin() || wrapper.args.iter().any(is_ambiguous) {
        return Ok(None);
    }
    let output = process::run(session.command(&wrapper.program).args(&wrapper.args).arg("--dry-run"))?;
    let listing =
        listing::parse(&output.stderr).filter(|listing| output.succeeded() && listing.notes.is_empty());
    Ok(listing.and_then(|listing| jobs(listing.commands, wrapper, packager, session.scratch())))
}

fn jobs(mut commands: Vec<Vec<OsString>>, wrapper: &Job, packager: &Job, scratch: &Path) -> Option<Vec<Job>> {
    let bundle = commands.pop()?;
    let mut jobs = commands.iter().map(|words| link(words, packager, scratch)).collect::<Option<Vec<_>>>()?;
    let mut bundler = Job::new(bundle, &jobs, scratch).ok()?;
    let known = wrapper.programs();
    let is_expected = matches!(bundler.kind, Kind::Pack) && bundler.inputs.len() == packager.inputs.len();
    bundler.redirect(wrapper.output.clone());
    jobs.push(bundler);
    (is_expected && jobs.iter().all(|job| known.contains(&job.program))).then_some(jobs)
}

/// The wrapper would unpack a target's bitcode for the link; this reads it from where it was packed.
fn link(words: &[OsString], packager: &Job, scratch: &Path) -> Option<Job> {
    let (program, args) = words.split_first()?;
    let value_of = |flag: &str| args.windows(2).find(|pair| pair[0] == flag).map(|pair| &pair[1]);
    let outputs = [value_of("-o"), value_of("-dumpdir")];
    let mut unpacked = args
        .iter()
        .filter(|word| before_temporary(word, scratch).is_some() && !outputs.contains(&Some(word)));
    let input = unpacked.next().filter(|_| unpacked.next().is_none())?;
    let target = args.iter().find_map(|word| word.as_bytes().strip_prefix(b"-mcpu="))?;
    let mut job = Job {
        kind: Kind::Link,
        program: program.into(),
        args: args.to_vec(),
        inputs: Vec::new(),
        output: outputs[0]?.into(),
    };
    job.replace_input(input.as_ref(), &packed_file(packager, target)?);
    Some(job)
}

fn packed_file(packager: &Job, target: &[u8]) -> Option<PathBuf> {
    packager.args.iter().find_map(|word| {
        let mut fields = word.as_bytes().strip_prefix(b"--image=file=")?.split(|byte| *byte == b',');
        let file = PathBuf::from(OsStr::from_bytes(fields.next()?));
        (fields.any(|field| field.strip_prefix(b"arch=") == Some(target)) && packager.inputs.contains(&file))
            .then_some(file)
    })
}
