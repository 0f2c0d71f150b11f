//! rocwrap in the place of the linker of an `-fgpu-rdc` link.
//!
//! Each call runs the real linker, or takes the output that the call for a twin has left in the scratch directory.

use std::{
    ffi::OsString,
    fs::{self, File, OpenOptions},
    io::Write,
    ops::ControlFlow,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{ExitCode, ExitStatus},
};

use nix::fcntl::{Flock, FlockArg};
use serde::{Deserialize, Serialize};

use super::{
    kinship::{Kinship, Release},
    link::{self, Link},
    outcome::Outcome,
};
use crate::{
    cmdline::{args::response, run},
    error::{Error, Result},
    jobs::{Executor, Job, LocalExecutor, Stop, options},
    sys::{host::Host, stderr},
};

pub const SETTINGS: &str = "rocwrap-link-settings";
pub const REPORTS: &str = "rocwrap-link-reports";

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub linker: PathBuf,
    pub release: Release,
    pub is_verified: bool,
    /// The caller's own `COMPILER_PATH`.
    pub compiler_path: Option<OsString>,
}

/// What the call for one target has done.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub target: String,
    pub outcome: Outcome,
    /// Whether the real linker has given the same output, if it was asked.
    pub is_confirmed: Option<bool>,
}

/// Acts as the linker, if rocwrap has been called through the link's scratch directory.
pub fn run(words: &[OsString], host: &Host) -> Option<Result<ExitCode>> {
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
    let mut linker = run::command_in(&settings.linker, &env);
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
