//! rocwrap in the place of the linker of an `-fgpu-rdc` link, which finds it in the scratch directory.
//!
//! In the driver's first run the stand-in keeps each target's job, in a directory that is named by the job's digest. In
//! the second run it hands over the result that it finds there, and leaves every other call to the real linker.

use std::{
    env,
    ffi::OsString,
    fs::{self, OpenOptions},
    io::{self, Write},
    os::unix::{
        ffi::OsStrExt,
        process::{CommandExt, ExitStatusExt},
    },
    path::{Path, PathBuf},
    process::{ExitCode, ExitStatus},
};

use serde::{Deserialize, Serialize};

use super::{
    executor::JobResult,
    hash::hash_field,
    job::{Job, without_temporary},
    link_inputs,
    result::replace_file,
    stop::Stop,
    unbundler,
};
use crate::{
    cmdline::{args::response, plan::Environment, run},
    error::Error,
    sys::{host::Host, stderr},
};

const SETTINGS: &str = "rocwrap-link-settings";
/// This file names the directory of each job, in the order of the calls.
const CALLS: &str = "rocwrap-link-calls";
const CALL: &str = "call";
const OUTPUT: &str = "output";
const RESULT: &str = "result";

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub linker: PathBuf,
    pub bundler: Option<PathBuf>,
    /// The caller's own `COMPILER_PATH`.
    pub compiler_path: Option<OsString>,
    pub is_collecting: bool,
}

#[derive(Serialize, Deserialize)]
struct Call {
    args: Vec<OsString>,
    inputs: Vec<OsString>,
    target: String,
}

#[derive(Serialize, Deserialize)]
struct LeftResult {
    wait_status: i32,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Settings {
    pub fn write(&self, scratch: &Path) -> io::Result<()> {
        fs::write(scratch.join(SETTINGS), serde_json::to_vec(self)?)
    }

    /// The variables that make the driver find the stand-in, and put its temporary files in `scratch`, by which the
    /// stand-in recognises them.
    pub fn variables(&self, scratch: &Path) -> io::Result<[(&'static str, OsString); 2]> {
        let dirs =
            [scratch.to_owned()].into_iter().chain(self.compiler_path.iter().flat_map(env::split_paths));
        Ok([("TMPDIR", scratch.into()), ("COMPILER_PATH", env::join_paths(dirs).map_err(io::Error::other)?)])
    }
}

/// The jobs that the driver's first run has asked for.
pub fn collected(settings: &Settings, env: &Environment, scratch: &Path) -> Result<Vec<Job>, Stop> {
    let job = |name: &str| {
        let Call { args, inputs, target } =
            serde_json::from_slice(&fs::read(scratch.join(name).join(CALL))?).map_err(io::Error::from)?;
        let job = Job::from_listing([vec![settings.linker.clone().into()], args].concat(), env, &[])?;
        Ok(Job { inputs: inputs.into_iter().map(Into::into).collect(), target: Some(target), ..job })
    };
    fs::read_to_string(scratch.join(CALLS)).unwrap_or_default().lines().map(job).collect()
}

/// Keeps a job's result for the driver's second run.
pub fn leave(job: &Job, result: &JobResult) -> io::Result<()> {
    let Some(status) = result.status else { return Ok(()) };
    let left = LeftResult {
        wait_status: status.into_raw(),
        stdout: result.stdout.clone(),
        stderr: result.stderr.clone(),
    };
    fs::write(job.output.with_file_name(RESULT), serde_json::to_vec(&left)?)
}

/// Whether the driver's second run has asked for a job's result. If not, the real linker has linked that target again.
pub fn is_taken(job: &Job) -> bool {
    !job.output.with_file_name(RESULT).exists()
}

/// Acts as the linker or the bundler, if rocwrap has been called through the link's scratch directory.
pub fn run(words: &[OsString], host: &Host) -> Option<Result<ExitCode, Error>> {
    let scratch = host
        .argv0
        .parent()
        .filter(|_| ["lld", "ld.lld", unbundler::NAME].iter().any(|name| host.argv0.ends_with(name)))?;
    let settings: Settings = serde_json::from_slice(&fs::read(scratch.join(SETTINGS)).ok()?).ok()?;
    let env = vec![("COMPILER_PATH", settings.compiler_path.clone())];
    let exec = |program: &Path| {
        Some(Err(Error::io("run", program, run::command_in(program, &env).args(words).exec())))
    };
    if let Some(bundler) = settings.bundler.as_ref().filter(|_| host.argv0.ends_with(unbundler::NAME)) {
        let status = unbundler::run(words, run::command_in(bundler, &env), scratch);
        return status.map_or_else(|| exec(bundler), |status| Some(Ok(run::end_like(status))));
    }
    let expanded = response::expand(words.to_vec(), &host.cwd).unwrap_or_default();
    let command = [settings.linker.clone().into()].into_iter().chain(expanded).collect();
    let job = Job::from_listing(command, &env, &[]).ok().and_then(|job| for_one_target(job, scratch));
    if settings.is_collecting {
        let is_kept = job.is_some_and(|job| keep(job, scratch).is_ok());
        return Some(Ok(if is_kept { ExitCode::SUCCESS } else { ExitCode::FAILURE }));
    }
    if let Some(Ok(status)) = job.map(|job| give_result(&job, scratch)) {
        return Some(Ok(run::end_like(status)));
    }
    exec(&settings.linker)
}

/// Fills in the target and the inputs. Returns `None` for the host's link.
fn for_one_target(mut job: Job, scratch: &Path) -> Option<Job> {
    // Clang 24 names the processor only in the output, as in `app.amdgpu10.30.gfx1030-1a2b3c.img`.
    let in_output = || {
        let name = job.output.strip_prefix(scratch).ok()?.to_str()?.strip_suffix(".img")?;
        name[name.rfind(".gfx")? + 1..].rsplit_once('-').map(|(target, _)| target)
    };
    let option = job.args.iter().rev().find_map(|word| word.to_str()?.strip_prefix("-plugin-opt=mcpu="));
    job.target = Some(option.or_else(in_output).filter(|target| target.starts_with("gfx"))?.to_owned());
    job.remove_gold_plugin();
    let paths = job.args.iter().map(PathBuf::from);
    job.inputs = paths.filter(|path| path.starts_with(scratch) && *path != job.output).collect();
    Some(job)
}

/// A digest of the job that is the same in both of the driver's runs, though the names of temporary files and of an
/// archive's members are not.
fn digest(job: &Job, scratch: &Path) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    for word in job.args.iter().filter(|word| **word != job.output) {
        hash_field(&mut hasher, without_temporary(word, scratch).as_bytes());
    }
    link_inputs::hash(job, &mut hasher, |member| Some(member.into()))?;
    Ok(hasher.finalize().to_string())
}

/// Records a job for `collected`. The driver removes its temporary files, so the job gets hard links to them.
fn keep(mut job: Job, scratch: &Path) -> io::Result<()> {
    let name = digest(&job, scratch)?;
    let dir = scratch.join(&name);
    fs::write(&job.output, "no code yet")?;
    fs::create_dir(&dir)?;
    job.set_output(dir.join(OUTPUT));
    for (index, input) in std::mem::take(&mut job.inputs).into_iter().enumerate() {
        let kept = dir.join(format!("{index}-{}", input.file_name().unwrap_or_default().display()));
        link_inputs::link_or_copy(&input, &kept)?;
        job.replace_input(&input, &kept);
    }
    let inputs = job.inputs.into_iter().map(Into::into).collect();
    fs::write(
        dir.join(CALL),
        serde_json::to_vec(&Call { args: job.args, inputs, target: job.target.unwrap_or_default() })?,
    )?;
    OpenOptions::new()
        .create(true)
        .append(true)
        .open(scratch.join(CALLS))?
        .write_all(format!("{name}\n").as_bytes())
}

fn give_result(job: &Job, scratch: &Path) -> Result<ExitStatus, Stop> {
    let dir = scratch.join(digest(job, scratch)?);
    let left: LeftResult = serde_json::from_slice(&fs::read(dir.join(RESULT))?).map_err(io::Error::from)?;
    fs::remove_file(dir.join(RESULT))?;
    let status = ExitStatus::from_raw(left.wait_status);
    if status.success() {
        // A linker marks its output as executable.
        replace_file(&job.output, true, |file| {
            io::copy(&mut fs::File::open(dir.join(OUTPUT))?, file).map(drop)
        })?;
    }
    _ = run::print(&left.stdout);
    stderr::write(&left.stderr);
    Ok(status)
}
