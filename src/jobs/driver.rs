//! Leaves a command to clang's driver, and completes the dependency file that the driver writes.
//!
//! Clang lists only the headers that the host's pass reads, so make and ninja would miss an edit to a header that
//! only GPU code includes.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsString,
    fs,
    io::Write,
    process::ExitStatus,
};

use super::{
    compile::{Compile, is_special},
    depfile::{self, Depfile},
    executor::{Executor, UNWATCHED},
    job::{Job, JobKind},
    listing,
    pass::PassArgs,
    result::replace_file,
    scratch::Scratch,
    signals,
    stop::Stop,
};
use crate::{
    cmdline::run,
    error::{Error, Result},
    memory::Work,
};

const ASKING_FOR_DEPENDENCIES: &[&str] =
    &["-M*", "--dependencies", "--user-dependencies", "-Wp,-M*", "--write-*", "--config*"];

/// A dependency file, and the files that the GPU passes over its source read.
type DeviceHeaders = (Depfile, Vec<OsString>);

/// Runs the command. If `may_exec` is true and no dependency file needs completing, this runs nothing and returns
/// `None`, so that the caller can `exec` the plan.
pub fn run(compile: &Compile, may_exec: bool) -> Result<Option<ExitStatus>> {
    // The list is made first, so that the driver's run overwrites any report that the listing runs have written.
    let lists =
        if may_lack_headers(compile) { list_device_headers(compile).unwrap_or_default() } else { Vec::new() };
    if lists.is_empty() && may_exec {
        return Ok(None);
    }
    let status = wait_for(compile)?;
    for (depfile, headers) in lists.iter().filter(|_| status.success()) {
        let Ok(written) = fs::read(&depfile.path) else { continue };
        let mut listed = depfile::parse(&written);
        let length = listed.len();
        let known: HashSet<_> = listed.iter().cloned().collect();
        listed.extend(headers.iter().filter(|header| !known.contains(*header)).cloned());
        if listed.len() > length {
            replace_file(&depfile.path, false, |file| file.write_all(&depfile.render(&listed))).map_err(
                |_| {
                    Error::new(format!("cannot add the GPU code's headers to {}", depfile.path.display()))
                        .remedy("check that its directory is writable and has room")
                },
            )?;
        }
    }
    Ok(Some(status))
}

/// Runs a plan as it is, for a caller that has more to do afterwards.
pub fn wait_for(Compile { plan, invocation, local, .. }: &Compile) -> Result<ExitStatus> {
    if let Some(status) = signals::interruption() {
        return Ok(status);
    }
    let mut command = run::command(plan)?;
    // A launcher or a script may call rocwrap again, which must not wait for the memory that this call has booked.
    command.env("ROCWRAP_MEMORY_LIMIT", "0").env("ROCWRAP_TRACE", "").env("ROCWRAP_CLUSTER_URL", "");
    let work = if invocation.has_sources() { Work::DriverCompile } else { Work::DriverLink };
    let reads_stdin = invocation.inputs.iter().any(|input| is_special(&input.path));
    let status = local
        .run_driver(command, work, reads_stdin)
        .map_err(|error| Error::io("run", &plan.program, error))?;
    plan.temporary_file.iter().for_each(|file| _ = fs::remove_file(file));
    Ok(status)
}

fn may_lack_headers(compile: &Compile) -> bool {
    compile.has_device_passes()
        && compile.args.iter().any(|arg| arg.matches_any(ASKING_FOR_DEPENDENCIES))
        && !compile.args.iter().any(|arg| arg.is_any(&["-###", "-fdriver-only"]))
        // A source from a pipe can be read only once, and the compiler needs it.
        && !compile.invocation.inputs.iter().any(|input| is_special(&input.path))
}

/// Runs the preprocessor for each GPU pass whose source has a dependency file.
fn list_device_headers(compile: &Compile) -> Result<Vec<DeviceHeaders>, Stop> {
    let scratch = Scratch::new()?;
    let commands = listing::ask_driver(compile, scratch.path())?.commands;
    let passes: Vec<_> =
        commands.iter().filter_map(|words| Some((&words[0], PassArgs::parse(&words[1..])?))).collect();
    let depfiles = passes.iter().filter_map(|(_, pass)| pass.depfile.as_ref());
    // If several passes write one file, the last of them decides its content.
    let by_path: BTreeMap<_, _> = depfiles.map(|depfile| (&depfile.path, depfile)).collect();
    let mut lists = Vec::new();
    for depfile in by_path.into_values().filter(|depfile| !is_special(depfile.path.as_ref())) {
        let mut headers = Vec::new();
        for (program, pass) in passes.iter().filter(|(_, pass)| pass.is_for_device_over(&depfile.source)) {
            let mut job = Job {
                kind: JobKind::Pass,
                program: program.into(),
                args: Vec::new(),
                env: compile.environment(scratch.path()),
                inputs: Vec::new(),
                output: scratch.path().join("headers"),
                depfile: None,
                target: None,
            };
            pass.clone().without_action().apply_to(&mut job, &["-Eonly", "-w"], Some(depfile));
            // After an error here the compile fails too, and says why.
            compile.local.run(&job, UNWATCHED)?.require_success()?;
            headers.extend(job.depfile.iter().flat_map(fs::read).flat_map(|list| depfile::parse(&list)));
        }
        lists.extend((!headers.is_empty()).then(|| (depfile.clone(), headers)));
    }
    Ok(lists)
}
