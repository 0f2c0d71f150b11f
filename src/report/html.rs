//! The report as one page that needs no network.

use std::io::{self, Write};

use bstr::ByteSlice;
use serde::Serialize;

use super::{build::Build, summary::Summary, text, timeline};
use crate::trace::format::{How, JobKind};

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPT: &str = include_str!("page/page.js");

/// The data that the page shows. The rows are arrays, to keep the page small, and `page.js` unpacks their fields in
/// the same order.
#[derive(Serialize)]
struct Data<'a> {
    summary: &'a Summary<'a>,
    text: String,
    files: Vec<FileRow<'a>>,
    spans: Vec<SpanRow<'a>>,
}

#[derive(Serialize)]
struct FileRow<'a>(&'a str, f32, f32, f32, u64, &'a str);

#[derive(Serialize)]
struct SpanRow<'a>(usize, usize, u64, u64, u64, JobKind, Option<&'a str>, How, u64, Option<&'a str>);

pub fn write(build: &Build, summary: &Summary, to: &mut impl Write) -> io::Result<()> {
    let files = build.calls.iter().map(|call| {
        let jobs = build.jobs_of(call);
        let outcome = match build.word(call.bypass.or(call.miss)) {
            _ if call.has_failed => "failed",
            Some(reason) => reason,
            None if jobs.iter().all(|job| job.how == How::Cached || job.kind == JobKind::Bundle) => "cached",
            None => "compiled",
        };
        let (wait, peak) =
            (jobs.iter().map(|job| job.wait).sum(), build.largest_job(call).map_or(0, |job| job.peak));
        FileRow(build.file(call), call.cpu as f32, call.wall as f32, wait, peak, outcome)
    });
    let spans = timeline::spans(build).into_iter().map(|span| {
        SpanRow(
            span.call_index,
            span.lane,
            span.start,
            span.length,
            span.wait,
            span.kind(),
            build.word(span.target()),
            span.how(),
            span.peak(),
            build.word(span.worker()),
        )
    });
    let data = Data { summary, text: text::render(summary), files: files.collect(), spans: spans.collect() };
    let page = PAGE.replace("@STYLE@", STYLE).replace("@SCRIPT@", SCRIPT);
    let (before, after) = page.split_once("@DATA@").unwrap_or_default();
    // A file's name could hold `</script>` and end the element around the data. JSON has `<` only inside strings,
    // so each can be escaped.
    let data = serde_json::to_vec(&data)?.replace("<", "\\u003c");
    [before.as_bytes(), &data, after.as_bytes()].iter().try_for_each(|part| to.write_all(part))
}
