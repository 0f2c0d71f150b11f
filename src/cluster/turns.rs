//! Keeps a command's local processes within its slots, while many more of its jobs are out in the cluster.

use std::sync::{Condvar, Mutex};

use jobserver::Acquired;

use crate::jobs::{Executor, Job, JobResult, LocalExecutor, Monitor, Slots, Stop, signals};

pub struct Turns<'a> {
    pub local: LocalExecutor<'a>,
    slots: Slots,
    /// How many turns are taken, and the jobserver's tokens that those need.
    taken: Mutex<(usize, Vec<Acquired>)>,
    freed: Condvar,
}

/// The right to run one local process. Dropping it gives that right to another job.
pub struct Turn<'a>(&'a Turns<'a>);

impl<'a> Turns<'a> {
    pub fn new(local: LocalExecutor<'a>, slots: Slots) -> Self {
        Self { local, slots, taken: Mutex::default(), freed: Condvar::new() }
    }

    pub fn take_if_free(&self) -> Option<Turn<'_>> {
        self.admit(&mut self.taken.lock().unwrap()).then(|| Turn(self))
    }

    fn admit(&self, (count, tokens): &mut (usize, Vec<Acquired>)) -> bool {
        let is_admitted = self.slots.admit(*count, tokens);
        *count += usize::from(is_admitted);
        is_admitted
    }
}

impl Executor for Turns<'_> {
    fn run(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        drop(self.freed.wait_while(self.taken.lock().unwrap(), |taken| !self.admit(taken)));
        let _turn = Turn(self);
        signals::check().and_then(|()| self.local.run(job, monitor))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let (count, tokens) = &mut *self.0.taken.lock().unwrap();
        *count -= 1;
        self.0.slots.release(*count, tokens);
        self.0.freed.notify_all();
    }
}
