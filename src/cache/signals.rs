//! Holds back the signals that end a build until children, tokens and temporary files are dealt with.

use std::{
    ffi::c_int,
    sync::atomic::{AtomicI32, Ordering::Relaxed},
};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

static RECEIVED: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: c_int) {
    RECEIVED.store(signal, Relaxed);
}

/// With this handler, a write past `ulimit -f` fails and the process lives on.
extern "C" fn overlook(_: c_int) {}

pub fn received() -> Option<Signal> {
    Signal::try_from(RECEIVED.load(Relaxed)).ok()
}

/// Dropping it puts the earlier handlers back.
pub struct Hold(Vec<(Signal, SigAction)>);

impl Hold {
    pub fn start() -> Self {
        let ending = [Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM];
        let handlers = ending.map(|signal| (signal, note as extern "C" fn(c_int)));
        let install = |(signal, handler)| {
            let earlier = set(
                signal,
                &SigAction::new(SigHandler::Handler(handler), SaFlags::SA_RESTART, SigSet::empty()),
            )?;
            // Under nohup, or in a shell's background job, the compiler would ignore it.
            if matches!(earlier.handler(), SigHandler::SigIgn) {
                set(signal, &earlier);
            }
            Some((signal, earlier))
        };
        Self(handlers.into_iter().chain([(Signal::SIGXFSZ, overlook as _)]).filter_map(install).collect())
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
    // SAFETY: the handlers here only store to an atomic, and any other was the process's own.
    unsafe { sigaction(signal, action) }.ok()
}
