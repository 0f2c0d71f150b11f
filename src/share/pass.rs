//! Gets a GPU pass done with the least work that is sure to give clang's result.

use std::{fs, sync::Arc};

use super::{
    donor, front_end, ir,
    kinship::Kinship,
    messages,
    request::{Request, Shared},
    state::{Cached, FrontEnd},
};
use crate::jobs::{
    Job, JobResult, Stop,
    ir::{Stage, printing_options},
};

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
        donors.extend(cached.and_then(|cached| donor::from_cache(request, cached, &donors)));
    }
    donors.sort_by_key(|donor| std::cmp::Reverse(request.kinship(&donor.origin)));
    for donor in &donors {
        if let Some(summary) = &donor.result.ir
            && request.makes_ir_of(&donor.origin, summary)?
            && let Some(shared) =
                donor::follow(request, donor, summary, (&donor.result.stderr, &donor.origin))?
        {
            return Ok(Some(shared));
        }
    }

    let front_end = match front_end::find(request)? {
        Some(front_end) => front_end,
        None if front_end::is_worth_running(request, &donors)? => match front_end::run(request)? {
            Ok(front_end) => front_end,
            Err(failure) => return Ok(Some((failure, None))),
        },
        None => return Ok(None),
    };
    for donor in &donors {
        let diagnostics = match &front_end.stderr {
            _ if request.makes_ir_of(&donor.origin, &front_end.summary)? => {
                // A donor with a summary has been tried above.
                donor.result.ir.is_none().then_some((&donor.result.stderr[..], &donor.origin))
            }
            Some(stderr) if donor::has_same_ir(request, donor, &front_end.summary)? => {
                Some((&stderr[..], &front_end.origin))
            }
            _ => None,
        };
        if let Some(diagnostics) = diagnostics
            && let Some(shared) = donor::follow(request, donor, &front_end.summary, diagnostics)?
        {
            return Ok(Some(shared));
        }
    }
    front_end::optimise(request, &front_end)
}

/// Runs the whole pass, and has it print the IR that later passes may use.
fn compile(request: &Request) -> Result<JobResult, Stop> {
    let (state, release) = (request.state, request.state.release);
    let dir = request.command.ir_dir.clone().unwrap_or_else(|| request.job.temporary(".ir"));
    // A run of the front end alone, or a run from IR, may have written these files already.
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
