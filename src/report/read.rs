//! Reads a trace, of which any line may be cut short or be of a newer format.

use std::io::{self, BufRead, Read};

use bstr::ByteSlice;
use serde::Deserialize;

use super::build::Build;
use crate::{
    sys::workers::Workers,
    trace::format::{Call, LINE_START, VERSION},
};

/// No real line is this long: a call with 1,024 targets takes a thirtieth of it.
const MAX_LINE: usize = 8 << 20;
/// The trace is read a block at a time. A block's pieces, each of about this size, are parsed in parallel.
const PIECE: usize = 256 << 10;
const PIECES_IN_BLOCK: usize = 16;

enum Line<'a> {
    Call(Call<'a>),
    Newer,
    Damaged,
}

pub fn read(mut trace: impl BufRead) -> io::Result<Build> {
    let (mut build, workers) = (Build::default(), Workers::on_all_cores());
    let mut block = vec![Vec::new(); PIECES_IN_BLOCK];
    loop {
        block.iter_mut().try_for_each(|piece| read_piece(&mut trace, piece))?;
        if block[0].is_empty() {
            return Ok(build.finished());
        }
        let pieces: Vec<&[u8]> = block.iter().map(Vec::as_slice).collect();
        for line in workers.map(&pieces, |piece| parse_lines(piece)).into_iter().flatten() {
            match line {
                Line::Call(call) => build.add(&call),
                Line::Newer => build.newer_lines += 1,
                Line::Damaged => build.damaged_lines += 1,
            }
        }
    }
}

/// Fills `piece` with whole lines.
fn read_piece(trace: &mut impl BufRead, piece: &mut Vec<u8>) -> io::Result<()> {
    piece.clear();
    trace.by_ref().take(PIECE as u64).read_to_end(piece)?;
    if trace.by_ref().take(MAX_LINE as u64).read_until(b'\n', piece)? == MAX_LINE {
        let cause = format!("it has a line of more than {} MiB, so it is no trace", MAX_LINE >> 20);
        return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    }
    Ok(())
}

fn parse_lines(piece: &[u8]) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for text in piece
        .split_str("\n")
        .flat_map(|line| line.split_str("\r"))
        .map(|line| line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii())
    {
        match parse(text) {
            _ if text.is_empty() => {}
            // A call that was killed while it wrote leaves no line end, so the next call's line follows directly.
            Line::Damaged => {
                lines.push(Line::Damaged);
                lines.extend(text.rfind(LINE_START).filter(|at| *at > 0).map(|at| parse(&text[at..])));
            }
            line => lines.push(line),
        }
    }
    lines
}

fn parse(text: &[u8]) -> Line<'_> {
    #[derive(Deserialize)]
    struct AnyVersion {
        format: u32,
    }

    // Checking the whole line at once is quicker than checking each of its strings.
    let Ok(text) = str::from_utf8(text) else { return Line::Damaged };
    match serde_json::from_str::<Call>(text) {
        Ok(call) if call.format == VERSION => Line::Call(call),
        _ if serde_json::from_str(text).is_ok_and(|line: AnyVersion| line.format > VERSION) => Line::Newer,
        _ => Line::Damaged,
    }
}
