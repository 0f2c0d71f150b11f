//! What a job has cost.
//!
//! A job has a thread to itself, and may run several processes through several executors. So costs are summed by thread.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use nix::time::ClockId;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// The start is `None` for a job that has not been measured as a whole.
    pub start: Option<Instant>,
    /// The wall time includes the wait for memory.
    pub wall_time: Duration,
    pub wait_for_memory: Duration,
    pub processor_time: Duration,
    /// The largest resident size, in bytes.
    pub peak_memory: u64,
    /// How often a process was killed, or had to give way, and started again.
    pub restarts: u32,
    pub cluster: ClusterUsage,
}

#[derive(Clone, Copy, Default)]
pub struct ClusterUsage {
    /// How many of the job's processes have run in the cluster.
    pub actions: u32,
    /// How long those processes took on their workers.
    pub execution: Duration,
    /// How much longer the server has taken over them, mostly in its queue.
    pub wait: Duration,
    pub bytes_sent: u64,
    pub bytes_received: u64,
}

thread_local! {
    static OF_THREAD: Cell<Usage> = Cell::default();
}

/// Adds a cost to the job that this thread runs.
pub fn add(part: Usage) {
    let sum = OF_THREAD.get();
    OF_THREAD.set(Usage {
        wait_for_memory: sum.wait_for_memory + part.wait_for_memory,
        processor_time: sum.processor_time + part.processor_time,
        peak_memory: sum.peak_memory.max(part.peak_memory),
        restarts: sum.restarts + part.restarts,
        cluster: ClusterUsage {
            actions: sum.cluster.actions + part.cluster.actions,
            execution: sum.cluster.execution + part.cluster.execution,
            wait: sum.cluster.wait + part.cluster.wait,
            bytes_sent: sum.cluster.bytes_sent + part.cluster.bytes_sent,
            bytes_received: sum.cluster.bytes_received + part.cluster.bytes_received,
        },
        ..sum
    });
}

/// All that `job` costs: its processes, its waits and rocwrap's own work.
pub fn measure<T>(job: impl FnOnce() -> T) -> (T, Usage) {
    let own_time = || ClockId::CLOCK_THREAD_CPUTIME_ID.now().map(Duration::from).unwrap_or_default();
    let (start, before) = (Instant::now(), own_time());
    OF_THREAD.take();
    let result = job();
    add(Usage { processor_time: own_time() - before, ..Usage::default() });
    (result, Usage { start: Some(start), wall_time: start.elapsed(), ..OF_THREAD.take() })
}
