//! Runs one tool and collects what it prints.

use std::{
    io::{self, Read},
    os::fd::{AsFd, OwnedFd},
    process::{Child, Command, ExitStatus, Stdio},
};

use nix::poll::{PollFd, PollFlags, poll};
use tracing::debug;

use super::{Stop, counter, signals};

/// How often, in milliseconds, a running tool is looked in on.
const TICK: u8 = 15;

#[derive(Default)]
pub struct Output {
    /// `None` if the watcher ended the tool.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// The stderr of a tool that worked. After a failure the real driver runs, to report it in its words.
    pub fn diagnostics(self) -> Result<Vec<u8>, Stop> {
        match (self.succeeded(), self.stdout.is_empty()) {
            (true, true) => Ok(self.stderr),
            (true, false) => Err(Stop::Bypass(counter::SIDE_OUTPUT)),
            (false, _) => {
                debug!("cache: a tool failed: {}", String::from_utf8_lossy(&self.stderr));
                Err(Stop::Bypass(counter::TOOL_FAILED))
            }
        }
    }
}

/// No child outlives the call that started it.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn run(command: &mut Command) -> Result<Output, Stop> {
    watch(command, |_| false)
}

/// `is_enough` sees the stderr so far whenever the tool has been quiet for a tick, and may end it.
pub fn watch(command: &mut Command, mut is_enough: impl FnMut(&[u8]) -> bool) -> Result<Output, Stop> {
    debug!("cache: running {:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = Running(child.map_err(|_| Stop::Bypass(counter::TOOL_FAILED))?);
    let mut pipes = [child.0.stdout.take().map(OwnedFd::from), child.0.stderr.take().map(OwnedFd::from)]
        .map(|pipe| pipe.map(io::PipeReader::from));
    let mut output = Output::default();
    while pipes.iter().any(Option::is_some) {
        if signals::received().is_some() {
            return Err(Stop::Interrupted);
        }
        let mut waits: Vec<_> =
            pipes.iter().flatten().map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)).collect();
        if poll(&mut waits, TICK) == Ok(0) && is_enough(&output.stderr) {
            return Ok(output);
        }
        let ready: Vec<_> = waits.iter().map(|wait| wait.any() == Some(true)).collect();
        let open =
            pipes.iter_mut().zip([&mut output.stdout, &mut output.stderr]).filter(|(pipe, _)| pipe.is_some());
        for ((pipe, text), _) in open.zip(ready).filter(|(_, ready)| *ready) {
            let mut chunk = [0; 16384];
            match pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut chunk))? {
                0 => *pipe = None,
                length => text.extend_from_slice(&chunk[..length]),
            }
        }
    }
    output.status = Some(child.0.wait()?);
    Ok(output)
}
