//! Splits the code generation of an `-fgpu-rdc` link into a job for each target.
//!
//! The driver does much of such a link by itself, and `-###` does not show that. So it runs twice, and both times finds
//! rocwrap as a [`stand_in`] for its linker. The first run yields the jobs, and the second is given their results.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::PathBuf,
    process::ExitStatus,
};

use tracing::debug;

use super::{
    compile::{Compile, check_not_a_script},
    driver,
    executor::{FinishedJobs, JobResult},
    graph::Graph,
    job::Job,
    listing,
    scratch::Scratch,
    slots::Slots,
    stand_in::{self, Settings},
    step::HostPass,
    stop::{Bypass, Stop},
    unbundler,
};
use crate::cmdline::{invocation::Mode, run};

/// With these the driver prints the linker's path, or leaves files for the user in the temporary directory.
const NOT_SPLIT: &[&str] = &[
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

pub struct DeviceLink {
    /// The graph has a link for each target, and no other job.
    pub graph: Graph,
    settings: Settings,
}

impl DeviceLink {
    pub fn is_splittable(compile: &Compile) -> bool {
        let invocation = &compile.invocation;
        invocation.mode == Mode::Link
            && invocation.rdc
            && !invocation.has_sources()
            && compile.plan.launcher.is_empty()
            && !compile.args.iter().any(|arg| arg.matches_any(NOT_SPLIT))
    }

    /// Runs the driver as far as the host's link, with no code generated.
    pub fn collect(compile: &Compile) -> Result<Self, Stop> {
        check_not_a_script(&compile.plan.program)?;
        let scratch = Scratch::new()?;
        let listing = listing::ask_driver(compile, scratch.path())?;
        let listed = |name| {
            listing.commands.iter().map(|words| PathBuf::from(&words[0])).find(|path| path.ends_with(name))
        };
        let linker = listed("lld")
            .map_or_else(|| new_drivers_linker(compile), |path| Ok(Some(path)))?
            .ok_or(Bypass::UnknownJobs)?;
        let bundler = listed(unbundler::NAME);
        let names = [if linker.ends_with("lld") { "lld" } else { "ld.lld" }].into_iter();
        for name in names.chain(bundler.as_ref().map(|_| unbundler::NAME)) {
            symlink(env::current_exe()?, scratch.path().join(name))?;
        }
        let compiler_path = compile.variable("COMPILER_PATH").map(OsStr::to_owned);
        let settings = Settings { linker, bundler, compiler_path, is_collecting: true };
        settings.write(scratch.path())?;

        // No linker knows this option, so the run ends at the host's link. Choosing another linker for that would
        // change the options of the targets' links.
        let added = ["-Wl,--rocwrap-stops-here".into(), "-o".into(), scratch.path().join("discarded").into()];
        let mut driver = run::command_in(&compile.plan.program, &compile.plan.env);
        driver
            .args(run::shortened(&[&compile.plan.args[..], &added].concat())?)
            .envs(settings.variables(scratch.path())?);
        compile.local.query(driver)?;
        let jobs = stand_in::collected(&settings, &compile.environment(scratch.path()), scratch.path())?;
        if jobs.is_empty() {
            return Err(Bypass::UnknownJobs.into());
        }
        Ok(Self { graph: Graph::of_links(jobs, listing.notes, scratch), settings })
    }

    /// Runs the jobs again on this machine. Returns their new results, and whether their outputs are the same as before.
    pub fn relink(&self, compile: &Compile, jobs: Option<u64>) -> Result<(FinishedJobs, bool), Stop> {
        let digests =
            || self.graph.jobs.iter().map(|job| fs::read(&job.output).ok().map(|code| blake3::hash(&code)));
        let earlier: Vec<_> = digests().collect();
        let fresh =
            self.graph.run_jobs(&compile.local, &Slots::new(compile, jobs), HostPass::AfterGpuCode)?;
        Ok((fresh, digests().eq(earlier)))
    }

    /// Runs the command itself, whose linker takes over these results.
    pub fn finish(&self, compile: &Compile, finished: &[(Job, JobResult)]) -> Result<ExitStatus, Stop> {
        let scratch = self.graph.scratch();
        finished.iter().try_for_each(|(job, result)| stand_in::leave(job, result))?;
        Settings { is_collecting: false, ..self.settings.clone() }.write(scratch)?;
        let mut plan = compile.plan.clone();
        plan.env.extend(self.settings.variables(scratch)?.map(|(name, value)| (name, Some(value))));
        let status = driver::wait_for(&compile.with_plan(&plan)).or(Err(Bypass::ToolFailed))?;
        for (job, _) in finished.iter().filter(|(job, _)| !stand_in::is_taken(job)) {
            debug!("jobs: the driver has not taken the result of {job}");
        }
        Ok(status)
    }
}

/// The new driver links the GPU code with `ld.lld`, and may link the host's with it too. One stand-in can serve both
/// only if they are the same program.
fn new_drivers_linker(compile: &Compile) -> Result<Option<PathBuf>, Stop> {
    let ask = |args: &[OsString]| {
        let mut command = run::command_in(&compile.plan.program, &compile.plan.env);
        command.arg("-print-prog-name=ld.lld").args(run::shortened(args)?);
        let answer = compile.local.query(command)?.require_success()?.stdout;
        Ok::<_, Stop>(PathBuf::from(OsStr::from_bytes(answer.trim_ascii_end())))
    };
    let for_gpus = ask(&["--no-default-config".into(), "--target=amdgcn-amd-amdhsa".into()])?;
    let is_same = for_gpus.canonicalize()? == ask(&compile.plan.args)?.canonicalize()?;
    Ok(Some(for_gpus).filter(|linker| is_same && linker.is_absolute()))
}
