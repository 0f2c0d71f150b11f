//! A finished pass whose code, or whose optimised IR, may serve another target.

use std::{fs, sync::Arc};

use bstr::ByteSlice;

use super::{
    front_end, isa_version,
    kinship::Kinship,
    messages,
    outcome::Outcome,
    request::{Request, Shared},
    resume::Start,
    state::{Cached, FinishedPass, Origin},
};
use crate::{
    jobs::{
        JobResult, Stop,
        ir::{IrSummary, Stage},
    },
    objfile::retarget,
};

/// The cached result of the closest relative that has one.
pub fn from_cache(
    request: &Request,
    cached: &dyn Cached,
    known: &[Arc<FinishedPass>],
) -> Option<Arc<FinishedPass>> {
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
        Some(request.state.finished.add(Arc::new(FinishedPass { origin, output, result, optimised: None })))
    })
}

/// Whether a donor with another source has made the same IR, and its back end has had no warning, not even a hidden
/// one.
pub fn has_same_ir(request: &Request, donor: &FinishedPass, summary: &IrSummary) -> Result<bool, Stop> {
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

/// Takes over the work of a donor whose IR is this pass's, but for the processor's name and version. This pass's
/// diagnostics are made from `stderr`, which `printed_by` has printed.
pub fn follow(
    request: &Request,
    donor: &FinishedPass,
    summary: &IrSummary,
    (stderr, printed_by): (&[u8], &Origin),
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
    // `-amdgpu-early-inline-all` marks every function as `always_inline`, and bitcode may keep such a function for
    // other files to call.
    let keeps_inline_functions = request.job.emits_bitcode() && request.job.has("-amdgpu-early-inline-all*");
    let is_bounded = summary.is_bounded && !request.job.has("-target-feature") && !keeps_inline_functions;
    if request.kinship(&donor.origin) == Kinship::BoundedOptimiser && !is_bounded {
        return Ok(None);
    }
    let Some(stderr) =
        messages::rename(stderr, request.state.passes[printed_by.pass].processor, own.processor)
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
        && let Some(front_end) = front_end::find(request)?
        && let Some(text) = request.retargeted(&front_end.path)?
    {
        front_end::print(request, &text)?;
    }
    let result = request.resume(Start { stage: Stage::Optimised, text, stderr, summary })?;
    Ok(result.map(|result| (result, Some(Outcome::Optimiser))))
}
