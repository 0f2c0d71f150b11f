//! Runs a plan.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::{self, Write},
    os::{
        fd::IntoRawFd,
        unix::{
            fs::FileExt,
            process::{CommandExt, ExitStatusExt},
        },
    },
    process::{Command, ExitCode, ExitStatus},
};

use nix::sys::{
    memfd::{MFdFlags, memfd_create},
    prctl,
    signal::{self, SigHandler, Signal},
};

use crate::{
    cmdline::{
        args::response,
        plan::{Environment, Plan},
    },
    error::{Error, Result},
};

/// A longer command goes into a response file. Linux accepts 128 KiB for any command, and no more than that for a
/// single word.
const MAX_COMMAND_BYTES: usize = 100 << 10;

/// Becomes the compiler, so that its status and signals are the caller's to see. Only a plan that leaves a
/// file to remove is waited for.
pub fn finish(plan: &Plan) -> Result<ExitCode> {
    let mut command = command(plan)?;
    let status = match &plan.temporary_file {
        None => Err(command.exec()),
        Some(file) => {
            // SAFETY: the closure makes one system call, which ends the compiler when rocwrap is killed.
            unsafe { command.pre_exec(|| Ok(prctl::set_pdeathsig(Signal::SIGTERM)?)) };
            command.status().inspect(|_| _ = fs::remove_file(file))
        }
    };
    status.map(end_like).map_err(|error| Error::io("run", command.get_program(), error))
}

/// Returns a command that runs `program` with these changes to the environment.
pub fn command_in(program: impl AsRef<OsStr>, env: &Environment) -> Command {
    let mut command = Command::new(program);
    for (name, value) in env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}

pub fn command(plan: &Plan) -> Result<Command> {
    let mut start = plan.words().take(plan.launcher.len() + 1);
    let mut command = command_in(start.next().unwrap_or_default(), &plan.env);
    command.args(start);
    command.args(shortened(&plan.args).map_err(|error| Error::io("write", "a response file", error))?);
    if let Some(text) = plan.stdin {
        command.stdin(
            in_memory(text.as_bytes()).map_err(|error| Error::io("write", "the compiler's input", error))?,
        );
    }
    match &plan.stdout {
        Some(path) => {
            let file = File::create(path)
                .and_then(|mut file| file.write_all(plan.preamble.as_bytes()).map(|()| file));
            command.stdout(file.map_err(|error| Error::io("create", path, error))?);
        }
        None => print(&plan.preamble)?,
    }
    Ok(command)
}

/// Moves a long command into response files. They live in memory, so none is left behind after exec.
pub fn shortened(words: &[OsString]) -> io::Result<Vec<OsString>> {
    // Each word also costs a terminating NUL and an 8-byte pointer.
    let size = |words: &[OsString]| words.iter().map(|word| word.len() + 9).sum::<usize>();
    if size(words) <= MAX_COMMAND_BYTES {
        return Ok(words.to_vec());
    }
    let mut short = Vec::new();
    // Clang loses an empty word in a response file, so those stay on the command line.
    for run in words.chunk_by(|one, next| one.is_empty() == next.is_empty()) {
        if run[0].is_empty() || size(run) < 4096 {
            short.extend_from_slice(run);
        } else {
            short.push(format!("@/proc/self/fd/{}", in_memory(&response::quote(run))?.into_raw_fd()).into());
        }
    }
    Ok(short)
}

/// Creates a file in memory. Its descriptor stays open across exec, so the compiler inherits it.
fn in_memory(content: &[u8]) -> io::Result<File> {
    let file = File::from(memfd_create("rocwrap", MFdFlags::empty())?);
    file.write_all_at(content, 0)?;
    Ok(file)
}

/// Returns a child's exit code. If a signal killed the child, this process raises the same signal.
pub fn end_like(status: ExitStatus) -> ExitCode {
    if let Some(Ok(signal)) = status.signal().map(Signal::try_from) {
        // SAFETY: the default action installs no handler.
        _ = unsafe { signal::signal(signal, SigHandler::SigDfl) };
        _ = signal::raise(signal);
    }
    ExitCode::from(status.code().unwrap_or(1) as u8)
}

/// Writes to stdout. A closed pipe is no error, since a reader such as `head` may stop early.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write to", "standard output", error))
        }
        _ => Ok(()),
    }
}
