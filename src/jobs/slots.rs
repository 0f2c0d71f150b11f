//! How many jobs of one compile may run at once.

use jobserver::{Acquired, Client};

use super::{compile::Compile, executor::Executor};
use crate::cmdline::args;

pub struct Slots {
    jobserver: Option<Client>,
    /// This many jobs need no token. The build has given the process one, and the user may have asked for more.
    free: usize,
    limit: usize,
}

impl Slots {
    /// No pipe may be open in rocwrap when this is called. Make names the jobserver's descriptors even if it has not
    /// passed them on, and another pipe could have their numbers.
    pub fn new(compile: &Compile, configured: Option<u64>) -> Self {
        // SAFETY: this process has opened no descriptor that could be mistaken for the jobserver's.
        let jobserver = unsafe { Client::from_env_ext(true) }.client.ok();
        let asked = args::last_value(&compile.args, &["--offload-jobs", "-parallel-jobs="])
            .and_then(|number| number.to_str()?.parse::<u64>().ok());
        let free = asked.or(configured.filter(|_| jobserver.is_none())).unwrap_or(1).max(1) as usize;
        Self { jobserver, free, limit: configured.map_or(usize::MAX, |limit| limit.max(1) as usize) }
    }

    /// The slots for the jobs that `executor` is given.
    pub fn for_executor(executor: &dyn Executor, compile: &Compile, configured: Option<u64>) -> Self {
        let fixed = |width| Self { jobserver: None, free: width, limit: width };
        executor.width().map_or_else(|| Self::new(compile, configured), fixed)
    }

    /// Whether one more job may start beside the `running` ones. Takes a token if that needs one. It never queues
    /// for a token, so it gets only those that the build has no use for.
    pub fn admit(&self, running: usize, tokens: &mut Vec<Acquired>) -> bool {
        if running < self.limit && running >= self.free + tokens.len() {
            tokens.extend(self.jobserver.as_ref().and_then(|jobserver| jobserver.try_acquire().ok()?));
        }
        running < self.limit.min(self.free + tokens.len())
    }

    pub fn may_gain_tokens(&self) -> bool {
        self.jobserver.is_some()
    }

    /// Returns to the build the tokens that the `running` jobs do not need.
    pub fn release(&self, running: usize, tokens: &mut Vec<Acquired>) {
        tokens.truncate(running.saturating_sub(self.free));
    }
}
