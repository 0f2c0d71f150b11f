//! A file that embeds no GPU code. Its object is the host's alone, so of the GPU passes only the diagnostics and the
//! status count.

use std::fs;

use bstr::ByteSlice;

use super::{
    front_end, messages,
    outcome::Outcome,
    pass_command::{CHECK, CHECK_SUFFIX, PassCommand},
    reading::Likeness,
    request::Request,
    state::State,
};
use crate::{
    jobs::{
        Executor, FinishedJobs, Job, JobResult, Schedule, Slots, Step, Stop, UNWATCHED, Wait,
        around_placeholder,
    },
    objfile::{self, splice},
};

/// Whether the first target's pass has just ended, and suggests that there is no GPU code.
pub fn is_likely(state: &State, job: &Job, result: &JobResult) -> bool {
    let has_no_kernels = || fs::read(&job.output).is_ok_and(|code| objfile::count_kernels(&code) == Some(0));
    let embeds_code = state.graph.jobs.last().is_some_and(|host| host.fatbin().is_some());
    matches!(&state.passes[..], [first, _, ..] if first.job.output == job.output)
        && embeds_code
        && result.ir.as_ref().map_or_else(has_no_kernels, |ir| ir.is_empty)
}

/// Checks that each target has no GPU code, and runs the host's pass. Returns their results if no more is needed.
/// Otherwise it returns `None`, also after an error, which the real passes then report.
pub fn run(
    state: &State,
    begun: &Schedule,
    executor: &dyn Executor,
    slots: &Slots,
) -> Result<Option<FinishedJobs>, Stop> {
    let is_empty =
        |result: &JobResult| result.succeeded() && result.ir.as_ref().is_some_and(|ir| ir.is_empty);
    let done = |job: &Job| begun.result_of(job).filter(|result| is_empty(result));
    let jobs = state.passes.iter().map(|pass| pass.job);
    if jobs.clone().any(|job| begun.result_of(job).is_some_and(|result| !result.succeeded())) {
        return Ok(None);
    }
    let steps = jobs.clone().filter(|job| done(job).is_none()).map(|job| Step::Run(as_check(job)));
    let mut checks = Schedule::new(steps.collect(), &|_, _| Wait::No);
    checks.run_until(executor, slots, &|_, result| !is_empty(result));
    let result_of =
        |job: &Job| done(job).or_else(|| checks.result_of(&as_check(job)).filter(|result| is_empty(result)));
    let results: Option<Vec<_>> = jobs.map(|job| Some((job.clone(), result_of(job)?.clone()))).collect();
    let host = state.graph.jobs.last().and_then(|host| Some((host, host.fatbin()?)));
    let Some((mut results, (host, fatbin))) = results.zip(host) else { return Ok(None) };

    let host = around_placeholder(host, fatbin, state.graph.scratch())?;
    let result = executor.run_measured(&host, UNWATCHED)?;
    let embeds =
        |object: Vec<u8>| object.contains_str("__hip_fatbin") || object.contains_str(splice::PLACEHOLDER);
    if result.succeeded() && embeds(fs::read(&host.output)?) {
        return Ok(None);
    }
    results.push((host, result));
    Ok(Some(results))
}

/// The pass with an action that writes no code.
fn as_check(pass: &Job) -> Job {
    let (mut job, action) = (pass.clone(), PassCommand::of(pass).action);
    job.args.iter_mut().filter(|word| **word == action).for_each(|word| *word = CHECK.into());
    job.set_output(pass.temporary(CHECK_SUFFIX));
    job
}

/// Runs a check. Its result has the front end's diagnostics, and says whether the IR is empty.
pub fn check(request: &Request) -> Result<JobResult, Stop> {
    let state = request.state;
    let finished = state
        .finished
        .all()
        .into_iter()
        .map(|it| (it.origin.clone(), it.result.ir.clone(), Some(it.result.stderr.clone())));
    let front_ends = state
        .front_ends
        .all()
        .into_iter()
        .map(|it| (it.origin.clone(), Some(it.summary.clone()), it.stderr.clone()));
    let output = request.job.output.clone();
    for (origin, summary, stderr) in finished.chain(front_ends) {
        // The lines of the compiler's own macros are numbered differently for each family.
        let stderr = stderr.filter(|stderr| !stderr.contains_str("<built-in>"));
        let (from, to) = (state.passes[origin.pass].processor, request.pass().processor);
        if let Some(stderr) = stderr.and_then(|stderr| messages::rename(&stderr, from, to))
            && summary.as_ref().is_some_and(|summary| summary.is_empty)
            && request.has_options_of(&origin)
            && request.has_source_of(origin.pass, Likeness::OutsideHip)?
        {
            request.write_lists()?;
            fs::write(output, "")?;
            state.note(request.job, Outcome::NoGpuCode);
            return Ok(JobResult { ir: summary, ..JobResult::without_running(stderr) });
        }
    }
    Ok(match front_end::run(request)? {
        Ok(front_end) => {
            fs::write(output, "")?;
            request.obstacle.get().into_iter().for_each(|obstacle| state.note(request.job, obstacle));
            let stderr = front_end.stderr.clone().unwrap_or_default();
            JobResult { ir: Some(front_end.summary.clone()), ..JobResult::without_running(stderr) }
        }
        Err(failure) => failure,
    })
}
