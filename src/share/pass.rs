//! Gets a GPU pass done with the least work that is sure to give clang's result.

use std::{fs, sync::Arc};

use bstr::ByteSlice;

use super::{
    ir, isa_version,
    kinship::Kinship,
    messages,
    outcome::Outcome,
    request::Request,
    resume::Start,
    state::{Cached, Finished, FrontEnd, Origin},
};
use crate::{
    jobs::{
        Job, JobResult, Stop,
        ir::{IrSummary, Stage, printing_options},
    },
    objfile::retarget,
};

/// A pass's result, and what it has shared.
type Shared = Option<(JobResult, Option<Outcome>)>;

pub fn run(request: &Request, cached: Option<&dyn Cached>) -> Result<JobResult, Stop> {
    let (result, outcome) = match share(request, cached)? {
        Some(shared) => shared,
        None => (compile(request)?, None),
    };
    if let Some(outcome) = outcome.or(request.obstacle.get()).filter(|_| result.succeeded()) {
        request.state.note(request.job, outcome);
    }
    Ok(result)
}

fn share(request: &Request, cached: Option<&dyn Cached>) -> Result<Shared, Stop> {
    let mut donors = request.state.finished.all();
    donors.retain(|donor| request.kinship(&donor.origin) >= Kinship::BoundedOptimiser);
    if donors.iter().all(|donor| request.kinship(&donor.origin) < Kinship::of_twins(false)) {
        donors.extend(cached.and_then(|cached| from_cache(request, cached, &donors)));
    }
    donors.sort_by_key(|donor| std::cmp::Reverse(request.kinship(&donor.origin)));
    for donor in &donors {
        if let Some(summary) = &donor.result.ir
            && has_source_of(request, &donor.origin, summary)?
            && let Some(shared) = follow(request, donor, summary, (&donor.result.stderr, &donor.origin))?
        {
            return Ok(Some(shared));
        }
    }

    let front_end = match front_end_for(request)? {
        Some(front_end) => front_end,
        None if should_run_front_end(request, &donors)? => match request.run_front_end()? {
            Ok(front_end) => front_end,
            Err(failure) => return Ok(Some((failure, None))),
        },
        None => return Ok(None),
    };
    for donor in &donors {
        let diagnostics = match &front_end.stderr {
            _ if has_source_of(request, &donor.origin, &front_end.summary)? => {
                // A donor with a summary has been tried above.
                donor.result.ir.is_none().then_some((&donor.result.stderr[..], &donor.origin))
            }
            Some(stderr) if has_ir_of(request, donor, &front_end.summary)? => {
                Some((&stderr[..], &front_end.origin))
            }
            _ => None,
        };
        if let Some(diagnostics) = diagnostics
            && let Some(shared) = follow(request, donor, &front_end.summary, diagnostics)?
        {
            return Ok(Some(shared));
        }
    }
    optimise(request, &front_end)
}

/// The cached result of the closest relative that has one.
fn from_cache(request: &Request, cached: &dyn Cached, known: &[Arc<Finished>]) -> Option<Arc<Finished>> {
    let is_new =
        |pass: &usize| *pass != request.index && known.iter().all(|donor| donor.origin.pass != *pass);
    let mut relatives: Vec<_> =
        (0..request.state.passes.len()).filter(is_new).map(|pass| Origin { pass, options: None }).collect();
    // Without its optimised IR, only a twin's object is of use.
    let least =
        if request.job.emits_bitcode() { Kinship::BoundedOptimiser } else { Kinship::of_twins(false) };
    relatives.retain(|origin| request.kinship(origin) >= least);
    relatives.sort_by_key(|origin| std::cmp::Reverse(request.kinship(origin)));
    relatives.into_iter().find_map(|origin| {
        let (output, result) = cached.find(request.state.passes[origin.pass].job)?;
        Some(request.state.finished.add(Arc::new(Finished { origin, output, result, optimised: None })))
    })
}

fn has_source_of(request: &Request, other: &Origin, summary: &IrSummary) -> Result<bool, Stop> {
    request.has_source_of(
        other.pass,
        summary.has_inline_assembly && request.state.graph.delivers_bitcode(request.job),
    )
}

/// Whether a donor with another source has come to the same IR, and its back end to no warning, not even a hidden one.
fn has_ir_of(request: &Request, donor: &Finished, summary: &IrSummary) -> Result<bool, Stop> {
    let is_same =
        donor.result.ir.as_ref().is_some_and(|ir| ir.digest == summary.digest && !ir.may_name_processor);
    if !is_same || request.state.graph.delivers_bitcode(request.job) {
        return Ok(false);
    }
    let readings = request.reading(request.index)?.zip(request.reading(donor.origin.pass)?);
    let is_silent = readings.is_some_and(|(own, donors)| {
        !own.text.may_show_back_end_warning
            && !donors.text.may_hide_back_end_warning
            && (own.text.user_assembly == donors.text.user_assembly || !summary.has_inline_assembly)
    });
    Ok(is_silent && messages::are_from_front_end(&donor.result.stderr)
        || request.refuse(Outcome::Warnings).unwrap_or(false))
}

/// Takes over the work of a donor whose IR is this pass's, but for the processor's name and version.
fn follow(
    request: &Request,
    donor: &Finished,
    summary: &IrSummary,
    (stderr, speaker): (&[u8], &Origin),
) -> Result<Shared, Stop> {
    let (own, other) = (request.pass(), &request.state.passes[donor.origin.pass]);
    let (Ok(version), Ok(donors_version)) = (own.isa_version(), other.isa_version()) else {
        return Ok(request.refuse(Outcome::Options));
    };
    let is_folded = || {
        retarget::names(&donor.output)
            .is_some_and(|names| names.iter().all(|name| !name.contains_str(isa_version::NAME)))
    };
    let mut versions = version.iter().chain(&donors_version);
    if summary.may_name_processor
        || version != donors_version && !(versions.all(|it| summary.isa_versions.contains(it)) && is_folded())
    {
        return Ok(request.refuse(Outcome::Processor));
    }
    let is_bounded = summary.is_bounded && !request.job.has("-target-feature");
    if request.kinship(&donor.origin) == Kinship::BoundedOptimiser && !is_bounded {
        return Ok(None);
    }
    let Some(stderr) = messages::rename(stderr, request.state.passes[speaker.pass].processor, own.processor)
    else {
        return Ok(request.refuse(Outcome::Warnings));
    };

    if request.job.emits_bitcode() || request.kinship(&donor.origin) >= Kinship::of_twins(summary.uses_images)
    {
        let Some(output) = retarget::rename(&donor.output, other.processor, own.processor) else {
            return Ok(request.refuse(Outcome::Output));
        };
        fs::write(&request.job.output, output)?;
        request.write_lists()?;
        let result = JobResult { ir: Some(summary.clone()), ..JobResult::without_running(stderr) };
        return Ok(Some((result, Some(Outcome::Code))));
    }
    let Some(path) = &donor.optimised else { return Ok(None) };
    if !messages::are_from_before_code_generation(&stderr) {
        return Ok(request.refuse(Outcome::Warnings));
    }
    let Some(text) = request.retargeted(path)? else { return Ok(None) };
    if !request.can_resume(Stage::Optimised)? {
        return Ok(None);
    }
    if request.command.ir_dir.is_some()
        && let Some(front_end) = front_end_for(request)?
        && let Some(text) = request.retargeted(&front_end.path)?
    {
        request.print_front_end(&text)?;
    }
    let result = request.resume(Start { stage: Stage::Optimised, text, stderr, summary })?;
    Ok(result.map(|result| (result, Some(Outcome::Optimiser))))
}

/// The IR of a front end that has read what this pass's would.
fn front_end_for(request: &Request) -> Result<Option<Arc<FrontEnd>>, Stop> {
    for front_end in request.state.front_ends.all() {
        let is_own = front_end.origin.pass == request.index && request.has_options_of(&front_end.origin);
        if is_own
            || request.kinship(&front_end.origin) > Kinship::None
                && has_source_of(request, &front_end.origin, &front_end.summary)?
        {
            return Ok(Some(front_end));
        }
    }
    Ok(None)
}

/// Whether the front end's IR is worth a run of its own. It is if it may show a donor to be the same, or if later
/// passes could start from it and a whole compile would not print it.
fn should_run_front_end(request: &Request, donors: &[Arc<Finished>]) -> Result<bool, Stop> {
    let has_digest = |donor: &Arc<Finished>| donor.result.ir.as_ref().is_some_and(|ir| ir.digest.is_some());
    let mut relatives = request.state.finished.all();
    relatives.retain(|relative| request.kinship(&relative.origin) > Kinship::None);
    let mut is_useful =
        !relatives.iter().all(has_digest) && request.later_kinships().any(|kinship| kinship > Kinship::None);
    for donor in donors {
        match request.has_source_of(donor.origin.pass, false)? {
            true if donor.result.ir.is_none() => return Ok(true),
            true => {}
            false => is_useful |= has_digest(donor),
        }
    }
    // After a relative's back end has warned, this one's would too, and the whole pass would have to run again.
    let is_silent = relatives.iter().all(|relative| messages::are_from_front_end(&relative.result.stderr));
    Ok(is_useful && is_silent && request.can_resume(Stage::FrontEnd)?)
}

/// Runs all that comes after the front end.
fn optimise(request: &Request, front_end: &FrontEnd) -> Result<Shared, Stop> {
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
    request.print_front_end(&text)?;
    let summary = ir::summarise(&text, request.pass().processor, true);
    let result = request.resume(Start { stage: Stage::FrontEnd, text, stderr, summary: &summary })?;
    Ok(result.map(|result| (result, (!is_own).then_some(Outcome::FrontEnd))))
}

/// Runs the whole pass, and has it print the IR that later passes may use.
fn compile(request: &Request) -> Result<JobResult, Stop> {
    let (state, release) = (request.state, request.state.release);
    let dir = request.command.ir_dir.clone().unwrap_or_else(|| request.job.temporary(".ir"));
    // A helping job may have written these already.
    _ = fs::remove_dir_all(&dir);
    request.command.trace.iter().for_each(|trace| _ = fs::remove_file(trace));

    // The first pass shows whether the file has any GPU code.
    let is_wanted = request.index == 0 && state.passes.len() > 1
        || request.later_kinships().any(|kinship| kinship > Kinship::None);
    let stages = &[Stage::FrontEnd, Stage::Optimised][..1 + usize::from(request.should_print_optimised())];
    let mut job: Job = request.job.clone();
    if request.command.ir_dir.is_some() {
        job.args.extend(stages[1..].iter().flat_map(|stage| ["-mllvm".into(), stage.option().into()]));
    } else if is_wanted && release.prints_ir() {
        job.args.extend(printing_options(stages, &dir, release.prints_use_lists()));
    }
    let mut result = request.inner.run(&job, request.monitor)?;
    if !result.succeeded() {
        return Ok(result);
    }
    if let Some(file) = Stage::FrontEnd.file_in(&dir) {
        let summary =
            ir::summarise(&fs::read(file.path())?, request.pass().processor, release.prints_use_lists());
        result.ir = Some(summary.clone());
        if summary.digest.is_some() {
            let stderr = Some(result.stderr.clone()).filter(|stderr| messages::are_from_front_end(stderr));
            state.front_ends.add(Arc::new(FrontEnd {
                origin: request.origin(),
                path: file.path(),
                summary,
                stderr,
            }));
        }
    }
    Ok(request.finish(result, fs::read(&job.output)?, &dir))
}
