//! Sharing and caching under `-v`, with which hipBLAS compiles its largest file.
//!
//! The jobs run without the option. What clang would have printed with it is asked for separately, and put around the
//! jobs' diagnostics.

use std::ffi::OsString;

use bstr::ByteSlice;

use super::pass_command::PassCommand;
use crate::{
    cmdline::run,
    jobs::{Bypass, Compile, Executor, Graph, Job, JobKind, JobResult, Stop, UNWATCHED},
};

/// With these options `-v` shows in the object, or makes a tool print what only its real run can tell.
const NEEDING_THE_OPTION: &[&str] =
    &["-dwarf-debug-flags", "-record-command-line", "-compress", "--emit-fatbin-only"];

pub struct Transcript {
    /// The driver's version, what it has found, and its own warnings.
    opening: Vec<u8>,
    /// For each job its command, and for a pass the directories that it searches.
    jobs: Vec<Vec<u8>>,
}

impl Transcript {
    /// `graph` has the jobs of `verbose` without the option.
    pub fn new(verbose: &Compile, graph: &Graph) -> Result<Self, Stop> {
        if graph.jobs.iter().any(|job| job.has_any(NEEDING_THE_OPTION)) {
            return Err(Bypass::Verbose.into());
        }
        let mut driver = run::command_in(&verbose.plan.program, &verbose.plan.env);
        driver.arg("-fdriver-only").args(run::shortened(&verbose.plan.args)?);
        let printed = verbose.local.query(driver)?.require_success()?.stderr;
        let (commands, opening): (Vec<_>, Vec<_>) =
            printed.lines_with_terminator().partition(|line| line.starts_with(b" \""));
        // Each command is listed twice: as for `-###`, and then as if it were run.
        if commands.len() != 2 * graph.jobs.len() {
            return Err(Bypass::Verbose.into());
        }
        let (mut jobs, mut searches) = (Vec::new(), Vec::<(Vec<OsString>, Vec<u8>)>::new());
        for (job, command) in graph.jobs.iter().zip(commands.into_iter().skip(graph.jobs.len())) {
            let pass = PassCommand::of(job);
            if job.kind == JobKind::Pass && searches.iter().all(|(options, _)| *options != pass.common) {
                searches.push((pass.common.clone(), search_list(job, &pass, &verbose.local)?));
            }
            let search = searches.iter().find(|(options, _)| *options == pass.common);
            jobs.push([command, search.map_or(&[][..], |(_, list)| list)].concat());
        }
        Ok(Self { opening: bstr::concat(opening), jobs })
    }

    /// All that the driver would have printed for these results, up to the first failure.
    pub fn around(&self, graph: &Graph, finished: &[(Job, JobResult)]) -> Vec<u8> {
        let mut text = self.opening.clone();
        for (job, start) in graph.jobs.iter().zip(&self.jobs) {
            // The host's pass has another output if it is compiled around a placeholder.
            let is_hosts = |job: &Job| job.kind == JobKind::Pass && job.target.is_none();
            let is_this = |done: &Job| done.output == job.output || is_hosts(done) && is_hosts(job);
            let result = finished.iter().find(|(done, _)| is_this(done)).map(|(_, result)| result);
            text.extend(start.iter().chain(result.into_iter().flat_map(|result| &result.stderr)));
            if result.is_some_and(|result| !result.succeeded()) {
                break;
            }
        }
        text
    }
}

/// What a pass prints before it reads its source.
fn search_list(job: &Job, pass: &PassCommand, executor: &dyn Executor) -> Result<Vec<u8>, Stop> {
    let args = pass.over_nothing(&["-v", "-w", "-Eonly"].map(OsString::from));
    let job = Job { args, depfile: None, ..job.clone() };
    Ok(executor.run(&job, UNWATCHED)?.require_success()?.stderr)
}
