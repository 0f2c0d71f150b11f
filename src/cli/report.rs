//! `rocwrap report`, and `rocwrap run --report`.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use camino::{Utf8Path, Utf8PathBuf};
use nix::unistd::Pid;
use serde_json::json;

use crate::{
    cmdline::run,
    error::{Error, Result},
    jobs::signals,
    report::{self, Build, Summary, html, perfetto, text},
    sys::{host::file_id, stderr, text::shown},
    trace::Recorder,
};

#[derive(clap::Args)]
pub struct Options {
    /// The trace: the file that ROCWRAP_TRACE or the config's `trace` named during the build
    trace: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write an HTML page with a timeline, the cost by target and a table of files
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the jobs in the Trace Event format, for Perfetto
    #[arg(long, value_name = "FILE")]
    perfetto: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let trace = &options.trace;
    let build = read(trace, 0)?;
    if let Some(path) =
        options.html.iter().chain(&options.perfetto).find(|path| file_id(path) == file_id(trace))
    {
        return Err(Error::new(format!("{} is the trace itself, and would be overwritten", path.display()))
            .remedy("name another file"));
    }
    let summary = Summary::of(&build);
    if let Some(path) = &options.html {
        write(path, |file| html::write(&build, &summary, file))?;
    }
    if let Some(path) = &options.perfetto {
        write(path, |file| perfetto::write(&build, file))?;
    }
    run::print(if options.json { format!("{:#}\n", json!(summary)) } else { text::render(&summary) })?;
    Ok(ExitCode::SUCCESS)
}

/// Runs a build with a trace, prints the report even if the build fails, and returns the build's status. If a trace
/// is `configured`, the build is appended to it and only that part is reported.
pub fn run_traced(mut command: Command, configured: Option<&Utf8Path>) -> Result<ExitCode> {
    let trace = configured.map_or_else(new_trace, |path| Ok(path.to_owned()))?;
    let opened = File::options().create(true).append(true).open(&trace).and_then(|file| file.metadata());
    let earlier_length = opened.map_err(|error| Error::io("write to", &trace, error))?.len();
    let (recorder, hold) = (Recorder::writing_to(Some(&trace)), signals::Hold::start());
    let status = command
        .env("ROCWRAP_TRACE", &trace)
        .spawn()
        .and_then(|mut build| signals::forward_while(Pid::from_raw(build.id() as i32), || build.wait()))
        .map_err(|error| Error::io("run", command.get_program(), error))?;
    recorder.finish_build(status);
    drop(hold);
    match read(trace.as_ref(), earlier_length) {
        Ok(build) => {
            let page = shown(["rocwrap", "report", trace.as_str(), "--html", "report.html"]);
            run::print(format!("\n{}For a timeline: {page}\n", text::render(&Summary::of(&build))))?
        }
        Err(error) => stderr::say(format!("there is no report: {error}")),
    }
    Ok(run::end_like(status))
}

/// Creates an empty trace in the temporary directory. The file is not deleted, so that `rocwrap report` can read it
/// later.
fn new_trace() -> Result<Utf8PathBuf> {
    let create = || {
        let (_, path) =
            tempfile::Builder::new().prefix("rocwrap-trace-").suffix(".jsonl").tempfile()?.keep()?;
        Utf8PathBuf::try_from(path).map_err(|error| error.into_io_error())
    };
    create().map_err(|error| Error::io("create a trace in", std::env::temp_dir(), error))
}

fn read(trace: &Path, offset: u64) -> Result<Build> {
    let build = File::open(trace).and_then(|mut file| {
        if offset > 0 {
            file.seek(SeekFrom::Start(offset))?;
        }
        report::read(BufReader::new(file))
    });
    let (build, name) = (build.map_err(|error| Error::io("read", trace, error))?, trace.display());
    match build {
        _ if !build.is_empty() => Ok(build),
        Build { newer_lines: 1.., .. } => {
            Err(Error::new(format!("{name} is of a newer format")).remedy("use the rocwrap that wrote it"))
        }
        Build { damaged_lines: 1.., .. } => {
            Err(Error::new(format!("{name} has no whole line of a trace, which is one JSON object a line"))
                .remedy("name the file that ROCWRAP_TRACE named during the build, as rocwrap wrote it"))
        }
        _ => Err(Error::new(format!("no call of rocwrap is recorded in {name}"))
            .remedy("check that the build compiles something through rocwrap, and passes ROCWRAP_TRACE on")),
    }
}

fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<()> {
    let written =
        File::create(path).map(BufWriter::new).and_then(|mut file| fill(&mut file).and(file.flush()));
    written.map_err(|error| Error::io("write", path, error))
}
