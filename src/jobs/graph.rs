//! The jobs of one compile, and running them to a result.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{
    colour::{self, Colour},
    compile::{Compile, check_not_a_script, is_special},
    depfile::{self, Depfile},
    executor::{Executor, FinishedJobs, JobResult},
    job::{Job, JobKind, before_path},
    listing,
    pass::{self, PassArgs},
    result::CompileResult,
    scheduler::{Schedule, Wait},
    scratch::Scratch,
    slots::Slots,
    step::{self, HostPass, Step},
    stop::{Bypass, Stop},
};
use crate::cmdline::args;

const NO_COLOUR: &[&str] = &["-fno-color-diagnostics", "-fno-diagnostics-color", "-fdiagnostics-color=never"];

pub struct Graph {
    /// The jobs, in the driver's order. All write to the scratch directory, also the last, whose file is later copied
    /// to `output`.
    pub jobs: Vec<Job>,
    /// What the driver has printed beside its jobs: its version, its config files and its own warnings.
    pub notes: Vec<u8>,
    /// Where the object belongs. The graph of an `-fgpu-rdc` link has an empty path here.
    pub output: PathBuf,
    pub depfile: Option<Depfile>,
    colour: Colour,
    scratch: Scratch,
}

impl Graph {
    /// Asks the driver for its jobs.
    pub fn new(compile: &Compile) -> Result<Self, Stop> {
        check_not_a_script(&compile.plan.program)?;
        let scratch = Scratch::new()?;
        let env = compile.environment(scratch.path());
        let listing = listing::ask_driver(compile, scratch.path())?;
        let mut jobs = Vec::new();
        for words in listing.commands {
            jobs.push(Job::from_listing(words, &env, &jobs)?);
        }
        name_packed_targets(&mut jobs);
        let (last, earlier) = jobs.split_last_mut().ok_or(Bypass::UnknownJobs)?;
        if !earlier.iter().all(|job| job.output.starts_with(scratch.path())) {
            return Err(Bypass::UnknownJobs.into());
        }
        let output = last.output.clone();
        last.set_output(scratch.path().join("output"));
        let colour = match () {
            _ if jobs.iter().any(|job| job.has(colour::OPTION)) => Colour::Always,
            _ if args::has(&compile.args, NO_COLOUR) => Colour::Never,
            _ => Colour::OnTerminal,
        };
        let mut graph = Self { jobs, notes: listing.notes, output, depfile: None, colour, scratch };
        graph.prepare_passes(compile)?;
        graph.check(compile)?;
        Ok(graph)
    }

    /// The jobs of an `-fgpu-rdc` link, whose results go back to the driver and are not joined.
    pub fn of_links(jobs: Vec<Job>, notes: Vec<u8>, scratch: Scratch) -> Self {
        Self { jobs, notes, output: PathBuf::new(), depfile: None, colour: Colour::Never, scratch }
    }

    fn prepare_passes(&mut self, compile: &Compile) -> Result<(), Bypass> {
        let parse = |job: &Job| {
            pass::check_splittable(job)?;
            PassArgs::parse(&job.args).ok_or(Bypass::UnknownJobs)
        };
        let passes = self.passes().map(parse).collect::<Result<Vec<_>, _>>()?;
        self.depfile = passes.iter().rev().find_map(|pass| pass.depfile.clone());
        // Under Bazel every pass prints its rule, and the plan sends them all to one file.
        if let Some(stdout) = &compile.plan.stdout {
            let printed = self.depfile.as_mut().filter(|depfile| depfile.path == Path::new("-"));
            printed.ok_or(Bypass::SideOutput)?.path = stdout.clone();
        }
        let options: &[&str] = if self.colour.is_wanted(compile.host) { &[colour::OPTION] } else { &[] };
        for (job, pass) in self.jobs.iter_mut().filter(|job| job.kind == JobKind::Pass).zip(passes) {
            pass.apply_to(job, options, self.depfile.as_ref());
        }
        Ok(())
    }

    fn check(&self, compile: &Compile) -> Result<(), Bypass> {
        // The ID that clang chooses is a hash of its arguments, and those of the listing include `-###`.
        let has_own_id = self.passes().any(|pass| pass.has("-cuid=*"))
            && args::last_value(&compile.args, &["-cuid="]).is_none();
        let mut outputs = self.depfile.iter().map(|depfile| &depfile.path).chain([&self.output]);
        match () {
            _ if self.passes().next().is_none() => Err(Bypass::UnknownJobs),
            _ if outputs.any(|path| is_special(path.as_ref())) => Err(Bypass::SpecialFile),
            _ if self.passes().any(|pass| self.leaves_temporary_files(pass)) => Err(Bypass::SideOutput),
            _ if has_own_id => Err(Bypass::UnstableCuid),
            _ => Ok(()),
        }
    }

    /// Whether a pass, or its link, writes a report or split debug information beside its temporary output. Clang
    /// leaves such a file for the user, and here it would go with the scratch directory.
    fn leaves_temporary_files(&self, pass: &Job) -> bool {
        let mut known = pass.inputs.clone();
        known.extend(pass.depfile.iter().chain([&pass.output]).cloned());
        let is_unknown = |word: &&OsString| {
            !known.iter().any(|path| word.as_bytes().ends_with(path.as_os_str().as_bytes()))
        };
        pass.args.iter().filter(is_unknown).any(|word| before_path(word, self.scratch()).is_some())
            || pass.has("-split-dwarf-file") && self.jobs.iter().any(Job::makes_fatbin)
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn passes(&self) -> impl DoubleEndedIterator<Item = &Job> {
        self.jobs.iter().filter(|job| job.kind == JobKind::Pass)
    }

    /// Each target's processor, in the driver's order.
    pub fn processors(&self) -> impl Iterator<Item = &str> {
        let kind = if self.passes().next().is_some() { JobKind::Pass } else { JobKind::Link };
        self.jobs.iter().filter(move |job| job.kind == kind).filter_map(Job::processor)
    }

    /// Whether the targets' code is linked here. With `-fgpu-rdc` it is not, and the object holds their bitcode.
    pub fn links_targets(&self) -> bool {
        self.jobs.iter().any(|job| job.kind == JobKind::Link || job.makes_fatbin())
    }

    /// Whether a pass makes bitcode that the user gets, so that every bit of it counts.
    pub fn delivers_bitcode(&self, pass: &Job) -> bool {
        // SPIR-V is a translation of the bitcode.
        let is_machine_code = pass.target.as_ref().is_some_and(|target| !target.contains("spirv"));
        pass.emits_bitcode() && !(self.links_targets() && is_machine_code)
    }

    /// Runs the jobs. Nothing is printed or written outside the scratch directory until the result is delivered.
    pub fn run(&self, executor: &dyn Executor, slots: &Slots, host: HostPass) -> Result<CompileResult, Stop> {
        self.join(&self.run_jobs(executor, slots, host)?)
    }

    pub fn run_jobs(
        &self,
        executor: &dyn Executor,
        slots: &Slots,
        host: HostPass,
    ) -> Result<FinishedJobs, Stop> {
        Schedule::new(self.steps(host)?, &|_, _| Wait::No).run(executor, slots)
    }

    pub fn steps(&self, host: HostPass) -> Result<Vec<Step>, Stop> {
        step::of_jobs(&self.jobs, host, self.scratch())
    }

    /// Combines the jobs' results, which are in the driver's order, into the result of the command.
    pub fn join(&self, finished: &[(Job, JobResult)]) -> Result<CompileResult, Stop> {
        let is_warning =
            |line: &&[u8]| ["warning: ", "note: ", "remark: "].iter().any(|kind| line.contains_str(kind));
        let driver_warnings = self.notes.lines_with_terminator().filter(is_warning);
        let mut compiled = CompileResult {
            status: Default::default(),
            path: self.output.clone(),
            object: None,
            depfile: None,
            stdout: bstr::concat(finished.iter().map(|(_, result)| &result.stdout)),
            stderr: bstr::concat(
                driver_warnings.chain(finished.iter().map(|(_, result)| &result.stderr[..])),
            ),
            colour: self.colour,
            removes_object: false,
        };
        if let Some((job, result)) = finished.last().filter(|(_, result)| !result.succeeded()) {
            // The driver adds no message of its own to a pass's errors, so those can be reported here. It does add one
            // after a crash or the failure of another tool, and so has to run then.
            let is_about_the_source = job.kind == JobKind::Pass
                && result.stderr.contains_str("error: ")
                && !result.stderr.contains_str(self.scratch().as_os_str().as_bytes());
            let status = result.status.filter(|status| status.code() == Some(1) && is_about_the_source);
            compiled.status = status.ok_or(Bypass::ToolFailed)?;
            let last = self.jobs.last().filter(|last| last.kind == JobKind::Pass);
            compiled.removes_object = last.is_some_and(|last| last.target == job.target);
            return Ok(compiled);
        }
        compiled.object = Some(self.scratch().join("output"));
        if let Some(depfile) = &self.depfile {
            // The host's list comes first, so that the file is clang's own with the device-only headers added.
            let lists = self.passes().rev().filter_map(|pass| pass.depfile.as_ref()).map(fs::read);
            let read: Vec<_> =
                lists.collect::<Result<Vec<_>, _>>()?.iter().flat_map(|list| depfile::parse(list)).collect();
            compiled.depfile = Some((depfile.path.clone(), depfile.render(&read)));
        }
        Ok(compiled)
    }
}

/// Gives each pass the target ID under which its output is packed, which its own arguments need not spell.
fn name_packed_targets(jobs: &mut [Job]) {
    let images = jobs.iter().flat_map(Job::images);
    let mut targets: HashMap<_, _> =
        images.map(|(file, target)| (file.to_owned(), target.to_owned())).collect();
    for job in jobs {
        job.target = targets.remove(&job.output).or(job.target.take());
    }
}
