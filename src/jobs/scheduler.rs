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
    time::Duration,
};

use super::{
    executor::{Executor, JobResult},
    job::Job,
    signals,
    slots::Slots,
    step::Step,
    stop::Stop,
};

/// How often a job that lacks only a token asks the jobserver for one.
const ASK_EVERY: Duration = Duration::from_millis(40);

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

/// The steps in the driver's order, in which each comes after those that make its inputs.
struct Schedule(Vec<(Step, State)>);

/// Returns the jobs in order with their results. If one has failed, it is the last.
pub fn run(steps: Vec<Step>, executor: &dyn Executor, slots: &Slots) -> Result<Vec<(Job, JobResult)>, Stop> {
    let mut schedule = Schedule(steps.into_iter().map(|step| (step, State::Waiting)).collect());
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        let (mut running, mut tokens) = (0, Vec::new());
        loop {
            while let Some((step, state)) = schedule.next_ready()
                && slots.admit(running, &mut tokens)
            {
                let (job, sender, cancel) =
                    (step.job().clone(), sender.clone(), Arc::<AtomicBool>::default());
                *state = State::Running(cancel.clone());
                let work = move || {
                    let result = signals::check().and_then(|()| {
                        executor.run(&job, &|_| match cancel.load(Relaxed) {
                            true => Err(Stop::Cancelled),
                            false => Ok(ControlFlow::Continue(())),
                        })
                    });
                    _ = sender.send((job.output, result));
                };
                match thread::Builder::new().spawn_scoped(scope, work) {
                    Ok(_) => running += 1,
                    Err(error) => *state = State::Finished(Err(error.into())),
                }
            }
            slots.release(running, &mut tokens);
            if running == 0 {
                return;
            }
            let wait = if slots.may_gain_tokens() { ASK_EVERY } else { Duration::MAX };
            if let Ok((output, result)) = receiver.recv_timeout(wait) {
                running -= 1;
                schedule.finish(&output, result);
            }
        }
    });
    schedule.into_results()
}

impl Schedule {
    /// The number of steps up to and including the first that has failed.
    fn wanted(&self) -> usize {
        self.0.iter().position(|(_, state)| state.has_failed()).map_or(self.0.len(), |index| index + 1)
    }

    /// The first job that could start. Expands the steps before it that are not jobs yet.
    fn next_ready(&mut self) -> Option<&mut (Step, State)> {
        loop {
            let is_pending = |input: &PathBuf| {
                self.0.iter().any(|(maker, state)| maker.job().output == *input && !state.has_succeeded())
            };
            let index = self.0[..self.wanted()].iter().position(|(step, state)| {
                matches!(state, State::Waiting) && !step.inputs().iter().any(is_pending)
            })?;
            let step = &mut self.0[index].0;
            match step.expand() {
                Ok(None) => {
                    if let Step::SplitLinks { wrapper, .. } = step {
                        *step = Step::Run(wrapper.clone());
                    }
                    return Some(&mut self.0[index]);
                }
                Ok(Some(steps)) => {
                    self.0.splice(index..=index, steps.into_iter().map(|step| (step, State::Waiting)));
                }
                Err(stop) => self.0[index].1 = State::Finished(Err(stop)),
            }
        }
    }

    fn finish(&mut self, output: &PathBuf, result: Result<JobResult, Stop>) {
        if let Some((_, state)) = self.0.iter_mut().find(|(step, _)| step.job().output == *output) {
            *state = State::Finished(result);
        }
        for (_, state) in &self.0[self.wanted()..] {
            if let State::Running(cancel) = state {
                cancel.store(true, Relaxed);
            }
        }
    }

    fn into_results(mut self) -> Result<Vec<(Job, JobResult)>, Stop> {
        self.0.truncate(self.wanted());
        let result = |(step, state): (Step, State)| {
            let State::Finished(result) = state else { return Err(Stop::Cancelled) };
            let mut result = result?;
            if matches!(step, Step::RunSilently(_)) && result.succeeded() {
                result.stderr.clear();
            }
            Ok((step.job().clone(), result))
        };
        self.0.into_iter().map(result).collect()
    }
}
