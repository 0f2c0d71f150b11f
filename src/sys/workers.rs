//! Spreads independent pieces of work over the cores.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

/// More threads would only add to the memory that unpacking libraries takes.
const MAX_THREADS: usize = 8;

/// How many cores this process may use.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

pub struct Workers {
    threads: usize,
}

impl Workers {
    pub fn on_all_cores() -> Self {
        Self { threads: cores().min(MAX_THREADS) }
    }

    /// Applies `work` to each item in parallel, and returns the results in the order of `items`.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let work_until_done = || {
            while let Some((index, item)) = items.iter().enumerate().nth(next.fetch_add(1, SeqCst)) {
                let result = work(item);
                results.lock().unwrap().push((index, result));
            }
        };
        thread::scope(|scope| {
            for _ in 1..self.threads.min(items.len()) {
                // If no thread can be started, the calling thread does all the work.
                _ = thread::Builder::new().spawn_scoped(scope, work_until_done);
            }
            work_until_done();
        });
        let mut results = results.into_inner().unwrap();
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
