//! Generates the code of an `-fgpu-rdc` link once for twins.
//!
//! The driver does much of such a link by itself, so it runs the command as usual. But it first looks for its linker
//! in a scratch directory, where it finds rocwrap as a [`stand_in`](super::stand_in).

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::PathBuf,
    process::ExitStatus,
};

use bstr::ByteSlice;
use tracing::debug;

use super::{
    kinship::{self, Kinship, Release},
    outcome::Outcome,
    stand_in::{REPORTS, Report, SETTINGS, Settings},
};
use crate::{
    cmdline::{invocation::Mode, run},
    error::{Error, Result},
    jobs::{Compile, Scratch, Stop, check_not_a_script, driver, listing, process},
    sys::stderr,
};

/// With these the driver prints the linker's path, or leaves files for the user in the temporary directory.
const NOT_SHARED: &[&str] = &[
    "-v",
    "--verbose",
    "-###",
    "-save-temps*",
    "--save-temps*",
    "-print-*",
    "--print-*",
    "-gsplit-dwarf*",
    "-fsave-optimization-record*",
    "-ftime-trace*",
];

/// Whether this is an `-fgpu-rdc` link for processors that may be twins.
pub fn may_share(compile: &Compile) -> bool {
    let (invocation, plan) = (&compile.invocation, compile.plan);
    if invocation.mode != Mode::Link
        || !invocation.rdc
        || driver::may_lack_headers(compile)
        || !plan.launcher.is_empty()
    {
        return false;
    }
    let lists = compile.args.iter().filter_map(|arg| arg.value_of(&["--offload-arch"])?.to_str());
    let processors: Vec<_> = lists.flat_map(|list| list.split([',', ':'])).collect();
    kinship::may_have_relatives(&processors, Kinship::of_twins(false))
        && !compile.args.iter().any(|arg| arg.matches_any(NOT_SHARED))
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
