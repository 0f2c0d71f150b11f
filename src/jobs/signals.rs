//! Holds back the signals that end a build until children, tokens and temporary files are dealt with.

use std::{
    ffi::c_int,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::process::ExitStatusExt,
    },
    process::ExitStatus,
    sync::{
        OnceLock,
        atomic::{AtomicI32, Ordering::SeqCst},
    },
};

use nix::{
    libc,
    sys::{
        eventfd::{EfdFlags, EventFd},
        signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction},
    },
    unistd::Pid,
};

use super::stop::Stop;

static RECEIVED: AtomicI32 = AtomicI32::new(0);
/// The process or process group that gets each received signal too, or 0 for none.
static FORWARD_TO: AtomicI32 = AtomicI32::new(0);
static ALARM: OnceLock<Option<EventFd>> = OnceLock::new();

extern "C" fn note(signal: c_int) {
    RECEIVED.store(signal, SeqCst);
    ALARM.get().into_iter().flatten().for_each(|alarm| _ = alarm.write(1));
    let pid = FORWARD_TO.load(SeqCst);
    if pid != 0 {
        // SAFETY: kill is one system call, which a signal handler may make.
        unsafe { libc::kill(pid, signal) };
    }
}

/// With this handler, a write past `ulimit -f` fails and the process lives on.
extern "C" fn overlook(_: c_int) {}

fn received() -> Option<Signal> {
    Signal::try_from(RECEIVED.load(SeqCst)).ok()
}

/// The status of a process that the received signal has ended.
pub fn interruption() -> Option<ExitStatus> {
    received().map(|signal| ExitStatus::from_raw(signal as i32))
}

pub fn check() -> Result<(), Stop> {
    received().map_or(Ok(()), |_| Err(Stop::Cancelled))
}

/// A descriptor that can be read once a signal has come after this call, so that every sleeping thread can notice.
pub fn alarm() -> Option<BorrowedFd<'static>> {
    let create = || EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK).ok();
    ALARM.get_or_init(create).as_ref().map(AsFd::as_fd)
}

/// Passes signals on to `pid` until `wait` returns, starting with any that has come already.
pub fn forward_while<T>(pid: Pid, wait: impl FnOnce() -> T) -> T {
    FORWARD_TO.store(pid.as_raw(), SeqCst);
    received().into_iter().for_each(|signal| note(signal as c_int));
    let result = wait();
    FORWARD_TO.store(0, SeqCst);
    result
}

/// While a `Hold` lives, the signals that would end rocwrap are only noted. Dropping it puts the earlier handlers back.
pub struct Hold(Vec<(Signal, SigAction)>);

impl Hold {
    pub fn start() -> Self {
        let ending = [Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM];
        let handlers = ending.map(|signal| (signal, SigHandler::Handler(note)));
        let install = |(signal, handler)| {
            let earlier = set(signal, &SigAction::new(handler, SaFlags::SA_RESTART, SigSet::empty()))?;
            // A signal that the caller ignores, as under nohup, stays ignored, as it would for clang.
            if matches!(earlier.handler(), SigHandler::SigIgn) && signal != Signal::SIGCHLD {
                set(signal, &earlier);
            }
            Some((signal, earlier))
        };
        // A process that ignores SIGCHLD cannot learn how its children have ended.
        let others =
            [(Signal::SIGXFSZ, SigHandler::Handler(overlook)), (Signal::SIGCHLD, SigHandler::SigDfl)];
        Self(handlers.into_iter().chain(others).filter_map(install).collect())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        for (signal, earlier) in &self.0 {
            set(*signal, earlier);
        }
    }
}

fn set(signal: Signal, action: &SigAction) -> Option<SigAction> {
    // SAFETY: the handlers here only use atomics, write and kill, and any other was the process's own.
    unsafe { sigaction(signal, action) }.ok()
}
