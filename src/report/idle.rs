//! When cores sat idle, and behind what.

use super::build::Build;

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// Jobs were ready, and waited for memory.
    Memory,
    /// No call was running, so the build was busy with other programs.
    OtherPrograms,
    /// The index of the running call that ended last. The build had too little to start beside it.
    Call(usize),
}

pub struct Stretch {
    pub start: f64,
    pub end: f64,
    pub core_seconds: f64,
    pub cause: Cause,
}

/// The changes in how many jobs run and how many wait.
struct Event {
    microseconds: u64,
    running: i8,
    waiting: i8,
}

/// All stretches in the order of time. One goes on for as long as the idle time has the same cause.
pub fn stretches(build: &Build) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    let (mut running, mut waiting, mut now) = (0i64, 0i64, 0.0);
    let (mut calls, mut last_to_end) = (build.calls.iter().enumerate().peekable(), None::<(usize, f64)>);
    for event in events(build) {
        let time = event.microseconds as f64 / 1e6;
        let idle_cores = i64::from(build.cores) - running;
        if idle_cores > 0 && time > now {
            let middle = (now + time) / 2.0;
            while let Some((index, call)) = calls.next_if(|(_, call)| call.start <= middle) {
                let end = call.start + call.wall;
                last_to_end = last_to_end.filter(|(_, latest)| *latest >= end).or(Some((index, end)));
            }
            let cause = match last_to_end {
                _ if waiting > 0 => Cause::Memory,
                Some((index, _)) if running > 0 => Cause::Call(index),
                _ => Cause::OtherPrograms,
            };
            let core_seconds = idle_cores as f64 * (time - now);
            match stretches.last_mut().filter(|last| last.cause == cause) {
                Some(last) => (last.end, last.core_seconds) = (time, last.core_seconds + core_seconds),
                None => stretches.push(Stretch { start: now, end: time, core_seconds, cause }),
            }
        }
        (running, waiting, now) =
            (running + i64::from(event.running), waiting + i64::from(event.waiting), time);
    }
    stretches
}

/// A call keeps one core busy whenever none of its jobs runs or waits.
fn events(build: &Build) -> Vec<Event> {
    let mut events = Vec::new();
    let mut span = |start: f64, end: f64, running: i8, waiting: i8| {
        let [start, end] = [start, end].map(|time| (time * 1e6) as u64);
        if start < end {
            // Most spans follow on from the one before, and joining them leaves far fewer to sort.
            let goes_on = |last: &mut Event| {
                (last.microseconds, last.running, last.waiting) == (start, -running, -waiting)
            };
            if events.pop_if(goes_on).is_none() {
                events.push(Event { microseconds: start, running, waiting });
            }
            events.push(Event { microseconds: end, running: -running, waiting: -waiting });
        }
    };
    for call in &build.calls {
        let mut covered = call.start;
        for job in build.jobs_of(call) {
            let start = call.start + f64::from(job.start);
            let (begun, end) = (start + f64::from(job.wait), start + f64::from(job.wall));
            span(covered, start, 1, 0);
            span(start, begun, 0, 1);
            span(begun, end, 1, 0);
            covered = covered.max(end);
        }
        span(covered, call.start + call.wall, 1, 0);
    }
    events.push(Event { microseconds: (build.elapsed * 1e6) as u64, running: 0, waiting: 0 });
    events.sort_unstable_by_key(|event| event.microseconds);
    events
}
