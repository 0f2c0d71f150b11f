//! Generates the code of an `-fgpu-rdc` link once for twins.
//!
//! The driver does much of such a link by itself, so it runs the command as usual. But it first looks for its linker
//! in a scratch directory, where it finds rocwrap. Each of those calls runs the real linker, or takes the output that
//! the call for a twin has left there.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::{self, File, OpenOptions},
    io::Write,
    ops::ControlFlow,
    os::unix::{ffi::OsStrExt, fs::symlink, process::CommandExt},
    path::{Path, PathBuf},
    process::{Command, ExitCode, ExitStatus},
};

use bstr::ByteSlice;
use nix::fcntl::{Flock, FlockArg};
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{
    kinship::{self, Kinship, Release},
    link::{self, Link},
    outcome::Outcome,
};
use crate::{
    cmdline::{args::response, invocation::Mode, run},
    error::{Error, Result},
    jobs::{
        Compile, Executor, Job, LocalExecutor, Scratch, Stop, check_not_a_script, listing, options, process,
    },
    sys::{host::Host, stderr},
};

const SETTINGS: &str = "rocwrap-link-settings";
const REPORTS: &str = "rocwrap-link-reports";
/// With these the driver prints the linker's path, or chooses it in another way.
const SHOWING_THE_LINKER: &[&str] =
    &["-v", "--verbose", "-###", "-save-temps*", "--save-temps*", "-print-*", "--print-*"];

#[derive(Serialize, Deserialize)]
struct Settings {
    linker: PathBuf,
    release: Release,
    is_verified: bool,
    /// The caller's own `COMPILER_PATH`.
    compiler_path: Option<OsString>,
}

/// What the call for one target has done.
#[derive(Serialize, Deserialize)]
pub struct Report {
    target: String,
    pub outcome: Outcome,
    /// Whether the real linker has given the same output, if it was asked.
    pub is_confirmed: Option<bool>,
}

/// Whether this is an `-fgpu-rdc` link for processors that may be twins.
pub fn may_share(compile: &Compile) -> bool {
    let (invocation, plan) = (&compile.invocation, compile.plan);
    if invocation.mode != Mode::Link
        || !invocation.rdc
        || invocation.has_sources()
        || !plan.launcher.is_empty()
    {
        return false;
    }
    let lists = compile.args.iter().filter_map(|arg| arg.value_of(&["--offload-arch"])?.to_str());
    let processors: Vec<_> = lists.flat_map(|list| list.split([',', ':'])).collect();
    kinship::may_have_relatives(&processors, Kinship::of_twins(false))
        && !compile.args.iter().any(|arg| arg.matches_any(SHOWING_THE_LINKER))
        && plan.temporary_file.is_none()
}

/// Runs the link. Returns `None` if it has not run, as nothing could be shared.
pub fn run(compile: &Compile, is_verified: bool) -> Result<Option<(ExitStatus, Vec<Report>)>> {
    let Ok(Some((scratch, compiler_path))) = prepare(compile, is_verified) else { return Ok(None) };
    let mut command = run::command(compile.plan)?;
    command.env("TMPDIR", scratch.path()).env("COMPILER_PATH", compiler_path);
    let status = process::status(command).map_err(|error| Error::io("run", &compile.plan.program, error))?;
    let lines = fs::read(scratch.path().join(REPORTS)).unwrap_or_default();
    let reports: Vec<Report> = lines.lines().filter_map(|line| serde_json::from_slice(line).ok()).collect();
    for Report { target, outcome, is_confirmed } in &reports {
        debug!("share: the link for {target} {}", outcome.describe());
        if *is_confirmed == Some(false) {
            stderr::say(format!(
                "verify: the shared code for {target} differs from a fresh link, so the fresh one is used"
            ));
        }
    }
    Ok(Some((status, reports)))
}

/// Makes the scratch directory, and returns it with the `COMPILER_PATH` that leads the driver there.
fn prepare(compile: &Compile, is_verified: bool) -> std::result::Result<Option<(Scratch, OsString)>, Stop> {
    check_not_a_script(&compile.plan.program)?;
    let scratch = Scratch::new()?;
    let listing = listing::ask_driver(compile, scratch.path())?;
    let Some(release) = Release::of_clang(&listing.notes) else {
        debug!("share: the link {}", Outcome::UnknownCompiler.describe());
        return Ok(None);
    };
    let listed =
        listing.commands.iter().map(|words| PathBuf::from(&words[0])).find(|path| path.ends_with("lld"));
    let Some(linker) = listed.map_or_else(|| new_drivers_linker(compile), |path| Ok(Some(path)))? else {
        return Ok(None);
    };
    let name = if linker.ends_with("lld") { "lld" } else { "ld.lld" };
    symlink(env::current_exe()?, scratch.path().join(name))?;
    let compiler_path = compile.variable("COMPILER_PATH").map(OsStr::to_owned);
    let dirs = [scratch.path().to_owned()].into_iter().chain(compiler_path.iter().flat_map(env::split_paths));
    let Ok(path) = env::join_paths(dirs) else { return Ok(None) };
    let Ok(settings) = serde_json::to_vec(&Settings { linker, release, is_verified, compiler_path }) else {
        return Ok(None);
    };
    fs::write(scratch.path().join(SETTINGS), settings)?;
    // Where the directory does not allow programs, the driver passes over the link and finds the real linker.
    Ok(Some((scratch, path)))
}

/// The new driver links the GPU code with `ld.lld`, and may link the host's with it too. One stand-in can serve both
/// only if they are the same program.
fn new_drivers_linker(compile: &Compile) -> std::result::Result<Option<PathBuf>, Stop> {
    let ask = |args: &[OsString]| {
        let mut command = run::command_in(&compile.plan.program, &compile.plan.env);
        command.arg("-print-prog-name=ld.lld").args(run::shortened(args)?);
        let answer = process::output(command)?.require_success()?.stdout;
        Ok::<_, Stop>(PathBuf::from(OsStr::from_bytes(answer.trim_ascii_end())))
    };
    let for_gpus = ask(&["--no-default-config".into(), "--target=amdgcn-amd-amdhsa".into()])?;
    let is_same = for_gpus.canonicalize()? == ask(&compile.plan.args)?.canonicalize()?;
    Ok(Some(for_gpus).filter(|linker| is_same && linker.is_absolute()))
}

/// Acts as the linker, if rocwrap has been called through such a scratch directory.
pub fn stand_in(words: &[OsString], host: &Host) -> Option<Result<ExitCode>> {
    let scratch =
        host.argv0.parent().filter(|_| ["lld", "ld.lld"].iter().any(|name| host.argv0.ends_with(name)))?;
    let settings: Settings = serde_json::from_slice(&fs::read(scratch.join(SETTINGS)).ok()?).ok()?;
    let env = vec![("COMPILER_PATH", settings.compiler_path.clone())];
    let expanded = response::expand(words.to_vec(), &host.cwd).unwrap_or_default();
    let command = [settings.linker.clone().into()].into_iter().chain(expanded).collect();
    let job = Job::from_listing(command, &env, &[]).ok().and_then(|job| for_one_target(job, scratch));
    if let Some(Ok(Some(status))) = job.map(|job| link_or_derive(&job, &settings, scratch)) {
        return Some(Ok(run::end_like(status)));
    }
    let mut linker: Command = run::command_in(&settings.linker, &env);
    Some(Err(Error::io("run", &settings.linker, linker.args(words).exec())))
}

/// Fills in the target and the inputs. Returns `None` for the host's link.
fn for_one_target(mut job: Job, scratch: &Path) -> Option<Job> {
    let target = job.args.iter().rev().find_map(|word| word.to_str()?.strip_prefix("-plugin-opt=mcpu="));
    job.target = Some(target.filter(|target| target.starts_with("gfx"))?.to_owned());
    let paths = job.args.iter().map(PathBuf::from);
    job.inputs = paths.filter(|path| path.starts_with(scratch) && *path != job.output).collect();
    Some(job)
}

/// Returns `None` if the real linker is to take over.
fn link_or_derive(
    job: &Job,
    settings: &Settings,
    scratch: &Path,
) -> std::result::Result<Option<ExitStatus>, Stop> {
    let processor = job.processor().unwrap_or_default();
    if settings.release.relatives(processor, Kinship::of_twins(false)).is_empty() {
        return Ok(None);
    }
    let report = |outcome, is_confirmed| {
        let line = serde_json::json!(Report { target: processor.to_owned(), outcome, is_confirmed });
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(scratch.join(REPORTS))?
            .write_all(format!("{line}\n").as_bytes())
    };
    let checked = options::check_self_contained(job, scratch).or(Err(Outcome::Options));
    let link = match checked.and_then(|()| Link::new(job, settings.release, scratch)) {
        Ok(link) => link,
        Err(obstacle) => return Ok(report(obstacle, None).map(|()| None)?),
    };
    // The driver may link several targets at once. A twin's call waits here until the first has left its output.
    let left = |twin: &str| scratch.join(format!("{}.{twin}", link.identity));
    let lock = Flock::lock(File::create(left("lock"))?, FlockArg::LockExclusive).ok();
    let earlier = link.twins.iter().find_map(|twin| Some(link.derive(&fs::read(left(twin)).ok()?, twin)));
    let _lock = lock.filter(|_| earlier.is_none());
    match &earlier {
        Some(Ok(code)) if !settings.is_verified => {
            link::write_code_object(&job.output, code)?;
            report(Outcome::Code, None)?;
            return Ok(Some(ExitStatus::default()));
        }
        Some(Err(obstacle)) => return Ok(report(*obstacle, None).map(|()| None)?),
        _ => {}
    }
    let result = LocalExecutor.run(job, &|_| Ok(ControlFlow::Continue(())))?;
    let code = link::is_silent_success(&result).then(|| fs::read(&job.output)).transpose()?;
    match (earlier, code) {
        (Some(derived), code) => report(Outcome::Code, Some(derived.ok() == code))?,
        (None, Some(code)) => link::write_code_object(&left(processor), &code)?,
        (None, None) => {}
    }
    _ = run::print(&result.stdout);
    stderr::write(&result.stderr);
    Ok(result.status)
}
