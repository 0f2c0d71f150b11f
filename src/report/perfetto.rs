//! The Trace Event format, which Perfetto and Chromium's `about:tracing` open.

use std::io::{self, Write};

use serde::Serialize;

use super::{build::Build, costs::seconds, timeline};
use crate::trace::format::{How, JobKind};

#[derive(Serialize)]
struct Event<'a> {
    name: &'a str,
    cat: &'a str,
    /// `X` is an event with a start and a duration.
    ph: &'a str,
    ts: u64,
    dur: u64,
    pid: u32,
    tid: usize,
    args: Details<'a>,
}

#[derive(Serialize)]
struct Details<'a> {
    kind: JobKind,
    target: Option<&'a str>,
    how: How,
    worker: Option<&'a str>,
    processor_seconds: f64,
    memory_wait_seconds: f64,
    peak_bytes: u64,
}

pub fn write(build: &Build, to: &mut impl Write) -> io::Result<()> {
    to.write_all(br#"{"traceEvents":[{"name":"process_name","ph":"M","pid":1,"args":{"name":"rocwrap"}}"#)?;
    for span in timeline::spans(build) {
        let target = build.word(span.target());
        let args = Details {
            kind: span.kind(),
            target,
            how: span.how(),
            worker: build.word(span.worker()),
            processor_seconds: span.job.map_or(span.call.cpu, |job| job.cpu.into()),
            memory_wait_seconds: seconds(span.wait),
            peak_bytes: span.peak(),
        };
        let (name, cat) = (build.file(span.call), target.unwrap_or("host"));
        to.write_all(b",\n")?;
        let event =
            Event { name, cat, ph: "X", ts: span.start, dur: span.length, pid: 1, tid: span.lane + 1, args };
        serde_json::to_writer(&mut *to, &event)?;
    }
    to.write_all(b"]}\n")
}
