//! Starts each job when its inputs are ready and there is a slot for it.
//!
//! However many run at once, the outcome is that of clang's driver, which runs them in order and stops at the first
//! failure: every job before that one finishes, and those after it are cancelled and not reported.

use std::{
    ops::ControlFlow,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
};

use super::{
    executor::{Executor, FinishedJobs, JobResult, RunningJob},
    job::Job,
    signals,
    slots::Slots,
    step::Step,
    stop::Stop,
};

#[expect(clippy::large_enum_variant, reason = "nearly every step ends up with a result")]
enum State {
    Waiting,
    /// Setting the flag cancels the job.
    Running(Arc<AtomicBool>),
    Finished(Result<JobResult, Stop>),
}

impl State {
    fn has_succeeded(&self) -> bool {
        matches!(self, Self::Finished(Ok(result)) if result.succeeded())
    }

    fn has_failed(&self) -> bool {
        matches!(self, Self::Finished(_)) && !self.has_succeeded()
    }
}

/// Whether a job is to wait for an earlier one whose output it does not read, but whose work it may reuse.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Wait {
    No,
    /// The job starts before the earlier one has finished only if a slot would otherwise stay idle.
    IfOthersCanRun,
    Always,
}

pub struct Schedule<'a> {
    /// The steps, in the driver's order. Each comes after the steps that make its inputs.
    steps: Vec<(Step, State)>,
    /// Tells whether its first argument has to wait for its second, which is an earlier job.
    wait: &'a dyn Fn(&Job, &Job) -> Wait,
}

impl<'a> Schedule<'a> {
    pub fn new(steps: Vec<Step>, wait: &'a dyn Fn(&Job, &Job) -> Wait) -> Self {
        Self { steps: steps.into_iter().map(|step| (step, State::Waiting)).collect(), wait }
    }

    /// Runs the steps that have not run yet.
    pub fn run(mut self, executor: &dyn Executor, slots: &Slots) -> Result<FinishedJobs, Stop> {
        self.run_until(executor, slots, &|_, _| false);
        self.into_results()
    }

    /// Runs steps until `is_enough` holds for a job that has succeeded, and lets the running jobs finish. Returns
    /// whether that has happened.
    pub fn run_until(
        &mut self,
        executor: &dyn Executor,
        slots: &Slots,
        is_enough: &dyn Fn(&Job, &JobResult) -> bool,
    ) -> bool {
        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| {
            let (mut running, mut tokens, mut is_paused) = (0, Vec::new(), false);
            loop {
                while !is_paused
                    && let Some((step, state)) = self.next_ready()
                    && slots.admit(running, &mut tokens)
                {
                    let (job, sender, cancel) =
                        (step.job().clone(), sender.clone(), Arc::<AtomicBool>::default());
                    *state = State::Running(cancel.clone());
                    let work = move || {
                        let monitor = |_: &mut dyn RunningJob| {
                            // Each message wakes the scheduler to ask for a token again, so the scheduler needs no
                            // timer of its own.
                            if slots.may_gain_tokens() {
                                _ = sender.send(None);
                            }
                            if cancel.load(Relaxed) {
                                Err(Stop::Cancelled)
                            } else {
                                Ok(ControlFlow::Continue(()))
                            }
                        };
                        let result = signals::check().and_then(|()| executor.run_measured(&job, &monitor));
                        _ = sender.send(Some((job, result)));
                    };
                    match thread::Builder::new().spawn_scoped(scope, work) {
                        Ok(_) => running += 1,
                        Err(error) => *state = State::Finished(Err(error.into())),
                    }
                }
                slots.release(running, &mut tokens);
                if running == 0 {
                    return is_paused;
                }
                if let Ok(Some((job, result))) = receiver.recv() {
                    running -= 1;
                    is_paused |=
                        result.as_ref().is_ok_and(|result| result.succeeded() && is_enough(&job, result));
                    self.finish(&job.output, result);
                }
            }
        })
    }

    /// The result of a job that has run, whether or not it has succeeded.
    pub fn result_of(&self, job: &Job) -> Option<&JobResult> {
        match self.steps.iter().find(|(step, _)| step.job().output == job.output)? {
            (_, State::Finished(result)) => result.as_ref().ok(),
            _ => None,
        }
    }

    /// The number of steps up to and including the first that has failed.
    fn wanted(&self) -> usize {
        self.steps
            .iter()
            .position(|(_, state)| state.has_failed())
            .map_or(self.steps.len(), |index| index + 1)
    }

    /// The first step that has its inputs, and whose reason to wait for any unfinished step is at most `ignored`.
    fn first_ready(&self, ignored: Wait) -> Option<usize> {
        (0..self.wanted()).find(|index| {
            let (step, state) = &self.steps[*index];
            let mut unfinished = self.steps[..*index].iter().filter(|(_, state)| !state.has_succeeded());
            matches!(state, State::Waiting)
                && unfinished.all(|(earlier, _)| {
                    !step.inputs().contains(&earlier.job().output)
                        && (self.wait)(step.job(), earlier.job()) <= ignored
                })
        })
    }

    /// The first job that could start. Expands the steps before it that are not jobs yet.
    fn next_ready(&mut self) -> Option<&mut (Step, State)> {
        loop {
            let index = self.first_ready(Wait::No).or_else(|| self.first_ready(Wait::IfOthersCanRun))?;
            let step = &mut self.steps[index].0;
            match step.expand() {
                Ok(None) => {
                    if let Step::SplitLinks { wrapper, .. } = step {
                        *step = Step::Run(wrapper.clone());
                    }
                    return Some(&mut self.steps[index]);
                }
                Ok(Some(steps)) => {
                    self.steps.splice(index..=index, steps.into_iter().map(|step| (step, State::Waiting)));
                }
                Err(stop) => self.steps[index].1 = State::Finished(Err(stop)),
            }
        }
    }

    fn finish(&mut self, output: &PathBuf, result: Result<JobResult, Stop>) {
        if let Some((_, state)) = self.steps.iter_mut().find(|(step, _)| step.job().output == *output) {
            *state = State::Finished(result);
        }
        for (_, state) in &self.steps[self.wanted()..] {
            if let State::Running(cancel) = state {
                cancel.store(true, Relaxed);
            }
        }
    }

    fn into_results(mut self) -> Result<FinishedJobs, Stop> {
        self.steps.truncate(self.wanted());
        let result = |(step, state): (Step, State)| {
            let State::Finished(result) = state else { return Err(Stop::Cancelled) };
            let mut result = result?;
            if matches!(step, Step::RunSilently(_)) && result.succeeded() {
                result.stderr.clear();
            }
            Ok((step.job().clone(), result))
        };
        self.steps.into_iter().map(result).collect()
    }
}
