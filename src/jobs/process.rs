//! Runs child processes, none of which outlives rocwrap.

use std::{
    ffi::c_int,
    io::{self, PipeReader, PipeWriter, Read},
    ops::ControlFlow,
    os::{
        fd::{AsFd, AsRawFd, OwnedFd},
        unix::process::{CommandExt, ExitStatusExt},
    },
    process::{Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

use nix::{
    libc,
    poll::{PollFd, PollFlags, poll},
    sys::{
        signal::{Signal, kill},
        wait::{Id, WaitPidFlag, WaitStatus, waitid},
    },
    unistd::Pid,
};
use tracing::debug;

use super::{
    executor::{JobResult, RunningJob},
    signals,
    stop::{Bypass, Stop},
    usage::{self, Usage},
};
use crate::memory::resident;

/// How often, in milliseconds, the monitor of a silent process is called.
const TICK: u8 = 100;
const SHORT_TICK: u8 = 15;
/// How long an interrupted process gets to remove its unfinished files.
const GRACE: Duration = Duration::from_secs(1);
/// The libc crate lacks this constant, which is the same on every architecture that ROCm supports.
const F_SETSIG: c_int = 10;

/// Runs a command and collects what it prints. If `starts_programs` is true, the programs that it starts end when it
/// does. `monitor` is called as an executor's monitor is.
pub fn watch(
    mut command: Command,
    starts_programs: bool,
    monitor: &dyn Fn(&mut Child) -> Result<ControlFlow<()>, Stop>,
) -> Result<JobResult, Stop> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = Child::spawn(command, starts_programs).map_err(|error| {
        debug!("jobs: {error}");
        Bypass::ToolFailed
    })?;
    let mut is_ended_early = false;
    while !is_ended_early && child.read(child.next_tick)?.is_some() {
        child.next_tick = TICK;
        let verdict = signals::check().and_then(|()| monitor(&mut child));
        is_ended_early = verdict.inspect_err(|_| child.interrupt())?.is_break();
        if is_ended_early {
            child.signal(Signal::SIGKILL);
        } else if std::mem::take(&mut child.is_paused) {
            child.signal(Signal::SIGCONT);
        }
    }
    let (status, usage) = child.wait()?;
    let [stdout, stderr] = std::mem::take(&mut child.printed);
    Ok(JobResult {
        status: Some(status).filter(|_| !is_ended_early),
        stdout,
        stderr,
        usage,
        reuse: None,
        worker: None,
        ir: None,
    })
}

/// Runs a command on rocwrap's own standard streams, and passes on the signals that rocwrap gets. `tick` is called
/// several times a second.
pub fn status(
    command: Command,
    reads_stdin: bool,
    tick: &mut dyn FnMut(&Child),
) -> io::Result<(ExitStatus, Usage)> {
    // A process group of its own could not read from the terminal.
    let mut child = Child::spawn(command, !reads_stdin)?;
    signals::forward_while(child.signalled, || {
        while !child.ends_within(TICK) {
            tick(&child);
        }
        child.wait()
    })
}

pub struct Child {
    pid: Pid,
    /// The process, or as a negative number its process group.
    signalled: Pid,
    /// The kernel kills the child when this pipe closes, as it does however rocwrap ends.
    lifeline: PipeWriter,
    /// The child's stdout and stderr. Each becomes `None` when the child closes it.
    pipes: [Option<PipeReader>; 2],
    printed: [Vec<u8>; 2],
    start: Instant,
    next_tick: u8,
    is_paused: bool,
    is_reaped: bool,
}

impl Child {
    /// A child that starts programs gets a process group, through which they are reached. Any other stays in
    /// rocwrap's group, so that the terminal's Ctrl-Z stops it too.
    fn spawn(mut command: Command, starts_programs: bool) -> io::Result<Self> {
        debug!("jobs: running {:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
        let (child_end, lifeline) = io::pipe()?;
        let (fd, sign) = (child_end.as_raw_fd(), if starts_programs { -1 } else { 1 });
        if starts_programs {
            command.process_group(0);
        }
        // SAFETY: the closure makes only system calls. They keep the pipe open across exec, and ask for SIGKILL
        // in place of SIGIO. Unlike a parent-death signal, that reaches the child's own children too.
        unsafe {
            command.pre_exec(move || {
                libc::fcntl(fd, libc::F_SETFD, 0);
                libc::fcntl(fd, libc::F_SETOWN, sign * libc::getpid());
                libc::fcntl(fd, F_SETSIG, libc::SIGKILL);
                libc::fcntl(fd, libc::F_SETFL, libc::O_ASYNC);
                Ok(())
            })
        };
        let start = Instant::now();
        let mut child = command.spawn()?;
        let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        let pid = child.id() as i32;
        Ok(Self {
            pid: Pid::from_raw(pid),
            signalled: Pid::from_raw(sign * pid),
            lifeline,
            pipes: pipes.map(|pipe| pipe.map(PipeReader::from)),
            printed: Default::default(),
            start,
            next_tick: TICK,
            is_paused: false,
            is_reaped: false,
        })
    }

    /// Waits up to `milliseconds` for output. Returns how many bytes came, or `None` once both pipes are closed.
    fn read(&mut self, milliseconds: u8) -> io::Result<Option<usize>> {
        let mut waits: Vec<_> =
            self.pipes.iter().flatten().map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)).collect();
        if !waits.is_empty() {
            // A signal ends the wait with an error, and leaves every pipe marked as not ready.
            _ = poll(&mut waits, milliseconds);
        }
        let ready: Vec<_> = waits.iter().map(|wait| wait.any() == Some(true)).collect();
        let open = self.pipes.iter_mut().zip(&mut self.printed).filter(|(pipe, _)| pipe.is_some());
        let (mut chunk, mut total) = ([0; 65536], 0);
        for ((pipe, text), _) in open.zip(ready).filter(|(_, ready)| *ready) {
            let length = pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut chunk))?;
            pipe.take_if(|_| length == 0);
            text.extend_from_slice(&chunk[..length]);
            total += length;
        }
        Ok(self.pipes.iter().any(Option::is_some).then_some(total))
    }

    fn ends_within(&self, milliseconds: u8) -> bool {
        // The lifeline breaks when the child ends, unless the child has left a process running, as a launcher may leave
        // its server.
        let is_broken =
            poll(&mut [PollFd::new(self.lifeline.as_fd(), PollFlags::empty())], milliseconds) == Ok(1);
        let only_looking = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        is_broken || waitid(Id::Pid(self.pid), only_looking) != Ok(WaitStatus::StillAlive)
    }

    /// The bytes of memory that the child holds now, together with the programs that it has started.
    pub fn memory(&self) -> u64 {
        let pid = self.pid.as_raw() as u32;
        if self.signalled == self.pid { resident::of(pid) } else { resident::of_tree(pid) }
    }

    fn signal(&self, signal: Signal) {
        _ = kill(self.signalled, signal);
    }

    /// Asks the child to end, so that it removes the files that it has begun outside the scratch directory.
    fn interrupt(&mut self) {
        self.signal(Signal::SIGTERM);
        self.signal(Signal::SIGCONT);
        let asked = Instant::now();
        while asked.elapsed() < GRACE && matches!(self.read(TICK), Ok(Some(_))) {}
    }

    fn wait(&mut self) -> io::Result<(ExitStatus, Usage)> {
        // SAFETY: all zeroes is a valid rusage, and wait4 writes only to the two values that it is given.
        let (mut status, mut used) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
        nix::errno::Errno::result(unsafe { libc::wait4(self.pid.as_raw(), &mut status, 0, &mut used) })?;
        self.is_reaped = true;
        let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        let usage = Usage {
            wall_time: self.start.elapsed(),
            processor_time: duration(used.ru_utime) + duration(used.ru_stime),
            peak_memory: used.ru_maxrss as u64 * 1024,
            ..Usage::default()
        };
        usage::add(usage);
        Ok((ExitStatus::from_raw(status), usage))
    }
}

impl RunningJob for Child {
    fn stderr(&mut self) -> &[u8] {
        while matches!(self.read(0), Ok(Some(1..))) {}
        &self.printed[1]
    }

    fn call_again_soon(&mut self) {
        self.next_tick = SHORT_TICK;
    }

    fn pause(&mut self) {
        self.is_paused = true;
        self.signal(Signal::SIGSTOP);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.is_reaped {
            self.signal(Signal::SIGKILL);
            _ = self.wait();
        }
    }
}
