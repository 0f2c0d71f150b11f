//! Lays a build's jobs out in lanes, so that no two jobs in one lane overlap.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::build::{Build, Call, Job, Word};
use crate::trace::format::{How, JobKind};

/// One bar of the timeline: a job, or a call that ran no job.
pub struct Span<'a> {
    pub call: &'a Call,
    pub call_index: usize,
    pub job: Option<&'a Job>,
    pub lane: usize,
    /// `start`, `length` and `wait` are in microseconds. The wait for memory ends at `start`.
    pub start: u64,
    pub length: u64,
    pub wait: u64,
}

/// A call that has run no job shows as one command that the cache has served.
impl Span<'_> {
    pub fn kind(&self) -> JobKind {
        self.job.map_or(JobKind::Command, |job| job.kind)
    }

    pub fn how(&self) -> How {
        self.job.map_or(How::Cached, |job| job.how)
    }

    pub fn target(&self) -> Option<Word> {
        self.job?.target
    }

    pub fn worker(&self) -> Option<Word> {
        self.job?.worker
    }

    pub fn peak(&self) -> u64 {
        self.job.map_or(0, |job| job.peak)
    }
}

/// Returns the spans in the order of their starts. A wait for memory occupies no lane, so there are as many lanes
/// as jobs that ever ran at once.
pub fn spans(build: &Build) -> Vec<Span<'_>> {
    let microseconds = |seconds: f64| (seconds * 1e6) as u64;
    let mut spans = Vec::new();
    for (call_index, call) in build.calls.iter().enumerate() {
        let jobs = build.jobs_of(call);
        for job in jobs.iter().map(Some).chain(jobs.is_empty().then_some(None)) {
            let [start, wait, wall] =
                job.map_or([0.0, 0.0, call.wall], |it| [it.start, it.wait, it.wall].map(f64::from));
            let (start, length) = (microseconds(call.start + start + wait), microseconds(wall - wait));
            spans.push(Span { call, call_index, job, lane: 0, start, length, wait: microseconds(wait) });
        }
    }
    spans.sort_by_key(|span| span.start);
    let (mut busy, mut free) = (BinaryHeap::new(), BinaryHeap::new());
    for span in &mut spans {
        while let Some(&Reverse((end, lane))) = busy.peek()
            && end <= span.start
        {
            busy.pop();
            free.push(Reverse(lane));
        }
        span.lane = free.pop().map_or(busy.len(), |Reverse(lane)| lane);
        busy.push(Reverse((span.start.saturating_add(span.length), span.lane)));
    }
    spans
}
