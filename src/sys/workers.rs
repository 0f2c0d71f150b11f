//! Runs jobs side by side, as far as the cores, a build's jobserver or the config allow.

use std::{
    convert::Infallible,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use jobserver::{Acquired, Client};

/// Asking now and then, and not queueing, takes only the tokens that the build has no use for.
const ASK_EVERY: Duration = Duration::from_millis(40);

/// More threads would only add to the memory that unpacking libraries takes.
const MAX_CORES: usize = 8;

pub struct Workers {
    jobserver: Option<Client>,
    limit: usize,
}

impl Workers {
    pub fn on_all_cores() -> Self {
        Self { jobserver: None, limit: thread::available_parallelism().map_or(1, usize::from).min(MAX_CORES) }
    }

    /// Has to come before any file is left open: make names descriptors that it may not have passed on.
    pub fn within_build(jobs: Option<u64>) -> Self {
        // SAFETY: this process has opened no descriptor that could be mistaken for the jobserver's.
        let jobserver = unsafe { Client::from_env_ext(true) }.client.ok();
        let default = if jobserver.is_some() { usize::MAX } else { 1 };
        Self { limit: jobs.map_or(default, |jobs| jobs.max(1) as usize), jobserver }
    }

    /// The results are in the order of `items`.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.try_map(items, |item| Ok::<_, Infallible>(work(item))).into_iter().flatten().collect()
    }

    /// Starts the items in order and starts none after a failure. Returns the results of those it started.
    pub fn try_map<T: Sync, R: Send, E: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R, E> + Sync,
    ) -> Vec<Result<R, E>> {
        let next = AtomicUsize::new(0);
        let results = Mutex::new(Vec::new());
        let work_on_next = || {
            let index = next.fetch_add(1, SeqCst);
            let Some(item) = items.get(index) else { return false };
            let result = work(item);
            if result.is_err() {
                next.fetch_max(items.len(), SeqCst);
            }
            results.lock().unwrap().push((index, result));
            true
        };
        thread::scope(|scope| {
            let helper = || {
                while let Some(_token) = self.wait_for_token(|| next.load(SeqCst) < items.len()) {
                    work_on_next();
                }
            };
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, helper).ok();
            let helpers: Vec<_> = (1..self.limit.min(items.len())).filter_map(spawn).collect();
            // This thread works on the token that the build has given to the process.
            while work_on_next() {}
            helpers.iter().for_each(|helper| helper.thread().unpark());
        });
        let mut results = results.into_inner().unwrap();
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Leave to run one job, which is a token if there is a jobserver. Dropping the token returns it.
    fn wait_for_token(&self, is_needed: impl Fn() -> bool) -> Option<Option<Acquired>> {
        while is_needed() {
            let Some(jobserver) = &self.jobserver else { return Some(None) };
            match jobserver.try_acquire().ok()? {
                Some(token) => return Some(Some(token)),
                None => thread::park_timeout(ASK_EVERY),
            }
        }
        None
    }
}
