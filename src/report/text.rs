//! The report for a terminal.

use std::iter;

use bytesize::ByteSize;
use itertools::Itertools;

use super::{
    costs::WorkerCost,
    summary::{IdleRow, ReasonRow, Summary},
};
use crate::sys::text::count;

const WIDTH: usize = 80;
/// With more targets than this, the table is printed in two columns.
const TARGETS_IN_ONE_COLUMN: usize = 4;
/// The table lists at most this many targets.
const MAX_TARGETS: usize = 32;
const MAX_WORKERS: usize = 2;

pub fn render(summary: &Summary) -> String {
    let mut lines = totals(summary);
    lines.extend(targets(summary));
    lines.push(String::new());
    let mut section = |title: &str, rows: &mut dyn Iterator<Item = String>| {
        let titles = iter::once(title).chain(iter::repeat(""));
        lines.extend(rows.zip(titles).map(|(row, title)| format!("{title:9}{row}")));
    };
    let slowest = summary.slowest.iter().map(|row| with_file(time(row.seconds), "", row.file, ""));
    section("Slowest", &mut slowest.take(3));
    let largest = summary.largest.iter().map(|row| {
        let target = row.peak_target.map_or(String::new(), |target| format!(" ({target})"));
        with_file(ByteSize(row.peak_bytes).to_string(), "", row.file, &target)
    });
    section("Largest", &mut largest.take(2));
    section("Idle", &mut summary.idle.iter().take(2).map(idle));
    let saved = [("sharing", summary.sharing), ("the cache", summary.cache)].map(|(name, reuse)| {
        row(time(reuse.saved_seconds), &format!("by {name}, in {}", count(reuse.jobs as usize, "job")))
    });
    section("Saved", &mut saved.into_iter());
    section("Ran on", &mut places(summary).into_iter());
    section("Misses", &mut summary.misses.iter().take(2).map(reason));
    section("Bypasses", &mut summary.bypasses.iter().take(2).map(reason));
    if summary.memory_wait_seconds >= 0.05 || summary.restarts > 0 {
        let text =
            format!("of waiting, summed over all jobs; {}", count(summary.restarts as usize, "restart"));
        section("Memory", &mut iter::once(row(time(summary.memory_wait_seconds), &text)));
    }
    for (number, kind) in
        [(summary.newer_lines, "of a newer format"), (summary.damaged_lines, "cut short or damaged")]
    {
        lines.extend((number > 0).then(|| format!("Skipped {} {kind}.", count(number as usize, "line"))));
    }
    // A file's name may hold anything, such as a terminal's escape codes.
    lines.iter().map(|line| line.trim_end().replace(char::is_control, "?") + "\n").collect()
}

fn totals(summary: &Summary) -> Vec<String> {
    let failed =
        if summary.failed_calls > 0 { format!(" ({} failed)", summary.failed_calls) } else { String::new() };
    let idle_share =
        summary.idle_core_seconds / (f64::from(summary.cores) * summary.wall_seconds).max(f64::MIN_POSITIVE);
    let parts = [
        ("GPUs", summary.targets.iter().map(|row| row.seconds).sum()),
        ("host", summary.host_seconds),
        ("bypassed", summary.bypassed_seconds),
        ("other", summary.other_seconds + summary.outside_seconds.unwrap_or(0.0)),
    ];
    let parts =
        parts.iter().filter(|(_, seconds)| *seconds > 0.0).map(|(name, it)| format!("{name} {}", time(*it)));
    vec![
        format!(
            "{}{failed} and {} in {}, on {} ({:.0}% idle)",
            count(summary.calls, "call"),
            count(summary.jobs, "job"),
            time(summary.wall_seconds),
            count(summary.cores as usize, "core"),
            100.0 * idle_share
        ),
        format!("Processor {}: {}", time(summary.processor_seconds), parts.format(", ")),
    ]
}

fn targets(summary: &Summary) -> Vec<String> {
    let shown = &summary.targets[..summary.targets.len().min(MAX_TARGETS)];
    if shown.is_empty() {
        return Vec::new();
    }
    let name_width = shown.iter().fold(7, |width, row| row.target.chars().count().max(width));
    let line = |cells: [&str; 4]| {
        format!("{:name_width$} {:>8} {:>10} {:>11}", cells[0], cells[1], cells[2], cells[3])
    };
    let rows = shown.iter().map(|row| {
        line([
            row.target,
            &time(row.seconds),
            &ByteSize(row.bytes).to_string(),
            &time(row.dropping_saves_seconds),
        ])
    });
    let (header, rows) = (line(["Target", "Time", "Code", "Drop saves"]), rows.collect_vec());
    let columns = if rows.len() > TARGETS_IN_ONE_COLUMN && 2 * header.len() + 2 <= WIDTH { 2 } else { 1 };
    let height = rows.len().div_ceil(columns);
    let mut lines = vec![String::new(), iter::repeat_n(&header, columns).join("  ")];
    lines.extend((0..height).map(|first| rows[first..].iter().step_by(height).join("  ")));
    if summary.targets.len() > shown.len() {
        lines.push(format!("--json has the other {}.", count(summary.targets.len() - shown.len(), "target")));
    }
    let generic = &summary.generic_targets;
    lines.push(match generic.len() {
        0 => "Generic targets would save nothing.".to_owned(),
        number => format!(
            "{} would save about {} and {}.",
            if number == 1 { generic[0].target.to_owned() } else { count(number, "generic target") },
            time(generic.iter().map(|row| row.saves_seconds).sum()),
            ByteSize(generic.iter().fold(0, |sum, row| row.saves_bytes.saturating_add(sum)))
        ),
    });
    lines
}

/// Returns a row for this machine and for each of the busiest workers, or none if no job ran in the cluster.
fn places(summary: &Summary) -> Vec<String> {
    let workers = summary
        .workers
        .iter()
        .sorted_by(|one, other| other.1.seconds.total_cmp(&one.1.seconds))
        .collect_vec();
    let total =
        |workers: &[(&String, &WorkerCost)]| workers.iter().map(|(_, cost)| cost.seconds).sum::<f64>();
    let (shown, others) = workers.split_at(workers.len().min(MAX_WORKERS));
    let here =
        (!workers.is_empty()).then(|| row(time(summary.processor_seconds - total(&workers)), "this machine"));
    let named = shown.iter().map(|(name, cost)| {
        let after = format!(": {}, {} sent", count(cost.jobs as usize, "job"), ByteSize(cost.bytes_sent));
        with_file(time(cost.seconds), "", name, &after)
    });
    let rest = (!others.is_empty()).then(|| row(time(total(others)), &count(others.len(), "other worker")));
    here.into_iter().chain(named).chain(rest).collect()
}

fn idle(stretch: &IdleRow) -> String {
    let start = format!("from {} to {}, behind ", time(stretch.start), time(stretch.end));
    let cause = match stretch.behind {
        "memory" => "the limit of memory",
        "cluster" => "the cluster",
        _ => "other programs",
    };
    with_file(time(stretch.core_seconds), &start, stretch.file.unwrap_or(cause), "")
}

fn reason(group: &ReasonRow) -> String {
    let name = group.dearest_file.rsplit('/').next().unwrap_or_default();
    let others = if group.calls > 1 { format!(" and {} more", group.calls - 1) } else { String::new() };
    // The reason says more than the name of one file, so the name is shortened first.
    let room = WIDTH.saturating_sub(22 + others.len() + group.reason.chars().count());
    let name = last_chars(name, room.clamp(12, 24));
    with_file(time(group.seconds), &format!("{name}{others}: "), group.reason, "")
}

fn row(figure: String, text: &str) -> String {
    format!("{figure:>9}  {text}")
}

/// Formats a row, and cuts the start off `file` if the line would be too long.
fn with_file(figure: String, before: &str, file: &str, after: &str) -> String {
    let room = WIDTH.saturating_sub(20 + before.chars().count() + after.chars().count());
    row(figure, &format!("{before}{}{after}", last_chars(file, room.max(12))))
}

fn last_chars(text: &str, most: usize) -> String {
    match text.chars().count() {
        length if length <= most => text.to_owned(),
        length => "...".chars().chain(text.chars().skip(length + 3 - most)).collect(),
    }
}

fn time(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{seconds:.2}s"),
        10..60 => format!("{seconds:.1}s"),
        whole @ 60..3600 => format!("{}m {:02}s", whole / 60, whole % 60),
        whole => format!("{}h {:02}m", whole / 3600, whole / 60 % 60),
    }
}
