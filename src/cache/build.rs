//! Makes a command's object from its jobs, taking from the cache what it can.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use super::{
    Stop, counter,
    diagnostics::{self, Colour},
    evidence::{Evidence, Observer},
    jobs::{self, Graph, Job, Kind},
    pass::{self, Finished},
    process,
    product::Product,
    request::Request,
    session::{Session, is_executable},
    signals,
    store::Store,
    tools::Tools,
};
use crate::{cmdline::args, objfile::splice, sys::workers::Workers};

const NO_COLOUR: &[&str] = &["-fno-color-diagnostics", "-fno-diagnostics-color", "-fdiagnostics-color=never"];

struct Step {
    job: Job,
    finished: Option<Finished>,
}

pub struct Built {
    pub product: Product,
    pub object: Vec<u8>,
    /// What the product rests on, if that and the product's paths can be checked without a process.
    pub evidence: Option<Evidence>,
    pub counter: counter::Counter,
}

/// Asks the driver for the command's jobs, and looks up or runs each. `early` has to be older than that run of
/// the driver, so that it notices a change to what the driver reads.
pub fn build(request: &Request, store: &Store, workers: &Workers, early: &Observer) -> Result<Built, Stop> {
    // It will hold preprocessed source and IR, which are not for other users to read.
    let scratch =
        tempfile::Builder::new().prefix("rocwrap-").permissions(Permissions::from_mode(0o700)).tempdir()?;
    let graph = Graph::ask_driver(request, scratch.path())?;
    // A later start, so that a header which the build has only just generated is old enough to trust.
    let observer = Observer::starting_now(store);
    let tools = Tools::identify(&graph, request, store, &observer)?;
    let session = Session {
        request,
        store,
        observer,
        tools,
        clang_major: graph.clang_major,
        links_targets: graph.links_targets(),
        scratch,
    };
    let colour = match () {
        _ if graph.passes().any(|pass| pass.colour) => Colour::Always,
        _ if args::has(&request.args, NO_COLOUR) => Colour::Never,
        _ => Colour::OnTerminal,
    };

    let mut steps = steps(&graph, session.scratch())?;
    let result = run_all(&mut steps, &session, workers);
    let finished: Vec<_> = steps.into_iter().filter_map(|step| step.finished).collect();
    let mut stderr = graph.warnings();
    stderr.extend(finished.iter().flat_map(|finished| &finished.stderr));
    if let Err(Stop::Failed { stderr: errors, .. }) = &result {
        diagnostics::show(&[&stderr[..], errors].concat(), colour, request.host);
        let _ = fs::remove_file(&graph.output);
    }
    result?;

    // The host's list comes first, so that the file is clang's own with the device-only headers added.
    let listed = finished.iter().rev().flat_map(|finished| &finished.listed);
    let depfile = graph.passes().rev().find_map(|pass| {
        pass.depfile
            .as_ref()
            .map(|depfile| (depfile.path.clone(), depfile.render(&pass.source, listed.clone()).into()))
    });
    let output = &graph.jobs.last().ok_or(counter::UNKNOWN_JOBS)?.output;
    let object = fs::read(output)?;
    let product = Product {
        path: graph.output.clone().into(),
        size: object.len() as u64,
        executable: is_executable(output),
        depfile,
        stderr: stderr.into(),
        colour,
    };
    let counter = match finished.iter().filter(|finished| finished.was_compiled).count() {
        0 => counter::COMMAND_ASSEMBLED,
        compiled if compiled < graph.passes().count() => counter::COMMAND_PARTIAL,
        _ => counter::COMMAND_MISS,
    };
    let parts = finished.into_iter().map(|finished| finished.evidence);
    let evidence = parts
        .chain([jobs::driver_inputs(&graph, request, early), Some(session.tools.surroundings.clone())])
        .try_fold(session.tools.files.clone(), |mut all, part| {
            all.merge(part?);
            Some(all)
        })
        .filter(|_| product.may_serve(request));
    Ok(Built { product, object, evidence, counter })
}

/// The driver's jobs, with the host's pass freed from waiting for the GPU code and from depending on it.
fn steps(graph: &Graph, scratch: &Path) -> Result<Vec<Step>, Stop> {
    let mut jobs = Vec::new();
    for job in &graph.jobs {
        fs::create_dir_all(job.output.parent().unwrap_or(scratch))?;
        let Some(fatbin) =
            job.pass().and_then(|pass| pass.replaceable_fatbin()).filter(|path| path.starts_with(scratch))
        else {
            jobs.push(job.clone());
            continue;
        };
        let placeholder = scratch.join("placeholder");
        fs::write(&placeholder, splice::PLACEHOLDER)?;
        let mut host = job.clone();
        host.replace_input(fatbin, &placeholder);
        host.redirect(scratch.join("host"));
        let inputs = vec![host.output.clone(), fatbin.to_owned()];
        jobs.extend([host, Job { kind: Kind::Splice(Box::new(job.clone())), inputs, ..job.clone() }]);
    }
    Ok(jobs.into_iter().map(|job| Step { job, finished: None }).collect())
}

/// Runs the steps in waves: each wave is all those whose inputs are there.
fn run_all(steps: &mut Vec<Step>, session: &Session, workers: &Workers) -> Result<(), Stop> {
    loop {
        let maker = |input: &Path| steps.iter().find(|step| step.job.output == input);
        let is_ready = |step: &Step| {
            step.finished.is_none()
                && step
                    .job
                    .inputs
                    .iter()
                    .filter_map(|input| maker(input))
                    .all(|maker| maker.finished.is_some())
        };
        let wave: Vec<_> = (0..steps.len()).filter(|index| is_ready(&steps[*index])).collect();
        let Some(&first) = wave.first() else { return Ok(()) };
        if let Job { kind: Kind::LinkerWrapper, inputs, .. } = &steps[first].job
            && let Some(packager) = inputs.first().and_then(|input| maker(input))
            && let Some(jobs) = jobs::split(&steps[first].job, &packager.job, session)?
        {
            steps.splice(first..=first, jobs.into_iter().map(|job| Step { job, finished: None }));
            continue;
        }
        let results = workers.try_map(&wave, |index| run(&steps[*index].job, session));
        for (index, result) in wave.into_iter().zip(results) {
            steps[index].finished = Some(result?);
        }
    }
}

fn run(job: &Job, session: &Session) -> Result<Finished, Stop> {
    if signals::received().is_some() {
        return Err(Stop::Interrupted);
    }
    // These depend on nothing but the tools and the outputs of other jobs.
    let pure = |stderr| Finished { stderr, evidence: Some(Evidence::default()), ..Finished::default() };
    let run_tool = || process::run(session.command(&job.program).args(&job.args))?.diagnostics();
    match &job.kind {
        Kind::Pass(options) => pass::run(job, options, session),
        Kind::Pack | Kind::LinkerWrapper => run_tool().map(pure),
        Kind::Link => {
            let key = session.key(job, &job.args)?.finish();
            if let Some(outcome) = session.look_up(job, &key) {
                session.store.count(counter::LINK_HIT);
                return Ok(pure(outcome.stderr));
            }
            let stderr = run_tool()?;
            session.store.count(counter::LINK_RUN);
            if let Some(outcome) = session.save(job, &stderr) {
                session.store.put(&key, &outcome, &[]);
            }
            Ok(pure(stderr))
        }
        Kind::Splice(whole) => match splice::embed(&fs::read(&job.inputs[0])?, &fs::read(&job.inputs[1])?) {
            Some(object) => Ok(fs::write(&job.output, object).map(|()| pure(Vec::new()))?),
            // The pass around the placeholder has given the same diagnostics.
            None => run(whole, session).map(|finished| Finished { stderr: Vec::new(), ..finished }),
        },
    }
}
