//! The IR of a front end, from which several passes can start.

use std::{ffi::OsString, fs, sync::Arc};

use super::{
    ir,
    kinship::Kinship,
    messages,
    outcome::Outcome,
    reading::Likeness,
    request::{Request, Shared},
    resume::Start,
    state::{FinishedPass, FrontEnd},
};
use crate::jobs::{HEADER_TRACE_OPTION, Job, JobResult, Stop, ir::Stage};

/// Finds the IR of an earlier front end that has read the same source as this pass would.
pub fn find(request: &Request) -> Result<Option<Arc<FrontEnd>>, Stop> {
    for front_end in request.state.front_ends.all() {
        let is_own = front_end.origin.pass == request.index && request.has_options_of(&front_end.origin);
        if is_own
            || request.kinship(&front_end.origin) > Kinship::None
                && request.makes_ir_of(&front_end.origin, &front_end.summary)?
        {
            return Ok(Some(front_end));
        }
    }
    Ok(None)
}

/// Whether the front end's IR is worth a run of its own. It is if it may show a donor to be the same, or if later
/// passes could start from it and a whole compile would not print it.
pub fn is_worth_running(request: &Request, donors: &[Arc<FinishedPass>]) -> Result<bool, Stop> {
    let has_digest =
        |donor: &Arc<FinishedPass>| donor.result.ir.as_ref().is_some_and(|ir| ir.digest.is_some());
    let mut relatives = request.state.finished.all();
    relatives.retain(|relative| request.kinship(&relative.origin) > Kinship::None);
    let mut is_useful =
        !relatives.iter().all(has_digest) && request.later_kinships().any(|kinship| kinship > Kinship::None);
    for donor in donors {
        match request.has_source_of(donor.origin.pass, Likeness::Text)? {
            true if donor.result.ir.is_none() => return Ok(true),
            true => {}
            false => is_useful |= has_digest(donor),
        }
    }
    // After a relative's back end has warned, this one's would too, and the whole pass would have to run again.
    let is_silent = relatives.iter().all(|relative| messages::are_from_front_end(&relative.result.stderr));
    Ok(is_useful && is_silent && request.can_resume(Stage::FrontEnd)?)
}

/// Runs the front end alone, and writes the pass's lists of headers. If that run fails or is ended, the inner error is
/// its result.
pub fn run(request: &Request) -> Result<Result<Arc<FrontEnd>, JobResult>, Stop> {
    let path = request.job.temporary(".ll");
    let mut options =
        ["-emit-llvm", "-emit-llvm-uselists", "-disable-llvm-passes", "-o"].map(OsString::from).to_vec();
    options.push(path.clone().into());
    for (option, list) in
        [("-dependency-file", &request.job.depfile), (HEADER_TRACE_OPTION, &request.command.trace)]
    {
        options.extend(list.iter().flat_map(|list| [option.into(), list.into()]));
    }
    let job =
        Job { args: request.command.over_source(&[], &options), output: path.clone(), ..request.job.clone() };
    let result = request.inner.run(&job, request.monitor)?;
    if !result.succeeded() {
        return Ok(Err(result));
    }
    let summary = ir::summarise(&fs::read(&path)?, request.pass().processor, true);
    let front_end = FrontEnd { origin: request.origin(), path, summary, stderr: Some(result.stderr) };
    Ok(Ok(request.state.front_ends.add(Arc::new(front_end))))
}

/// Gives the caller the front end's IR, if it has asked for that.
pub fn print(request: &Request, text: &[u8]) -> Result<(), Stop> {
    if let Some(dir) = &request.command.ir_dir {
        fs::create_dir_all(dir)?;
        fs::write(dir.join(format!("shared{}", Stage::FrontEnd.suffix())), text)?;
    }
    Ok(())
}

/// Runs all that comes after the front end.
pub fn optimise(request: &Request, front_end: &FrontEnd) -> Result<Shared, Stop> {
    let maker = request.state.passes[front_end.origin.pass].processor;
    let stderr = front_end
        .stderr
        .as_ref()
        .and_then(|stderr| messages::rename(stderr, maker, request.pass().processor));
    let Some(stderr) = stderr else { return Ok(request.refuse(Outcome::Warnings)) };
    let is_own = front_end.origin.pass == request.index;
    if !request.can_resume(Stage::FrontEnd)? {
        return Ok(None);
    }
    let text = if is_own { Some(fs::read(&front_end.path)?) } else { request.retargeted(&front_end.path)? };
    let Some(text) = text else { return Ok(None) };
    print(request, &text)?;
    let summary = ir::summarise(&text, request.pass().processor, true);
    let result = request.resume(Start { stage: Stage::FrontEnd, text, stderr, summary: &summary })?;
    Ok(result.map(|result| (result, (!is_own).then_some(Outcome::FrontEnd))))
}
