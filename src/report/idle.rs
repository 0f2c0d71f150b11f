//! Finds the times at which cores were idle, and what they were waiting for.

use super::{build::Build, costs::seconds};

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// Jobs were ready, and waited for memory.
    Memory,
    /// Jobs were out in the cluster.
    Cluster,
    /// No call was running, so the build was busy with other programs.
    OtherPrograms,
    /// The build had too few jobs to fill the cores. This is the index of the call that ended last of those that
    /// were running.
    Call(usize),
}

/// A period in which cores were idle for one cause.
pub struct Stretch {
    pub start: f64,
    pub end: f64,
    pub core_seconds: f64,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Running,
    Waiting,
    Remote,
}

/// A moment at which a job enters a state (`change` is 1) or leaves it (-1).
#[derive(PartialEq)]
struct Event {
    microseconds: u64,
    state: State,
    change: i8,
}

/// Returns the idle stretches in the order of time. A stretch lasts until cores are idle for another cause.
pub fn stretches(build: &Build) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    let (mut counts, mut now) = ([0i64; 3], 0.0);
    let (mut calls, mut last_to_end) = (build.calls.iter().enumerate().peekable(), None::<(usize, f64)>);
    for event in events(build) {
        let time = seconds(event.microseconds);
        let [running, waiting, remote] = counts;
        let idle_cores = i64::from(build.cores) - running;
        if idle_cores > 0 && time > now {
            let middle = (now + time) / 2.0;
            while let Some((index, call)) = calls.next_if(|(_, call)| call.start <= middle) {
                let end = call.start + call.wall;
                last_to_end = last_to_end.filter(|(_, latest)| *latest >= end).or(Some((index, end)));
            }
            let cause = match last_to_end {
                _ if waiting > 0 => Cause::Memory,
                _ if remote > 0 => Cause::Cluster,
                Some((index, _)) if running > 0 => Cause::Call(index),
                _ => Cause::OtherPrograms,
            };
            let core_seconds = idle_cores as f64 * (time - now);
            match stretches.last_mut().filter(|last| last.cause == cause) {
                Some(last) => (last.end, last.core_seconds) = (time, last.core_seconds + core_seconds),
                None => stretches.push(Stretch { start: now, end: time, core_seconds, cause }),
            }
        }
        counts[event.state as usize] += i64::from(event.change);
        now = time;
    }
    stretches
}

/// Takes the time for which other programs, such as GCC, have used the cores out of the idle time. The trace does
/// not say when they ran. They are taken to have run while no call did, and then beside the calls.
pub fn deduct_other_programs(stretches: &mut [Stretch], mut busy_seconds: f64) {
    for while_no_call_ran in [true, false] {
        let is_chosen = |stretch: &Stretch| (stretch.cause == Cause::OtherPrograms) == while_no_call_ran;
        let idle: f64 = stretches.iter().filter(|it| is_chosen(it)).map(|it| it.core_seconds).sum();
        let deducted = busy_seconds.min(idle);
        for stretch in stretches.iter_mut().filter(|it| is_chosen(it)) {
            stretch.core_seconds *= 1.0 - deducted / idle;
        }
        busy_seconds -= deducted;
    }
}

/// Returns every change of state in the order of time. A call counts as one running job whenever none of its own
/// jobs runs or waits.
fn events(build: &Build) -> Vec<Event> {
    let mut events = Vec::new();
    let mut span = |start: f64, end: f64, state: State| {
        let [start, end] = [start, end].map(|time| (time * 1e6) as u64);
        if start < end {
            // Most periods start where the previous one ended. Joining such periods leaves far fewer events to
            // sort.
            if events.pop_if(|last| *last == Event { microseconds: start, state, change: -1 }).is_none() {
                events.push(Event { microseconds: start, state, change: 1 });
            }
            events.push(Event { microseconds: end, state, change: -1 });
        }
    };
    for call in &build.calls {
        let mut covered = call.start;
        for job in build.jobs_of(call) {
            let start = call.start + f64::from(job.start);
            let (begun, end) = (start + f64::from(job.wait), start + f64::from(job.wall));
            span(covered, start, State::Running);
            span(start, begun, State::Waiting);
            span(begun, end, if job.worker.is_some() { State::Remote } else { State::Running });
            covered = covered.max(end);
        }
        span(covered, call.start + call.wall, State::Running);
    }
    events.push(Event { microseconds: (build.elapsed * 1e6) as u64, state: State::Running, change: 0 });
    events.sort_unstable_by_key(|event| event.microseconds);
    events
}
