//! Every compiler call pays for this program's start-up, so it skips what it can of Rust's.
#![no_main]

use std::{
    ffi::{CStr, OsStr, c_char, c_int},
    os::{fd::IntoRawFd, unix::ffi::OsStrExt},
    process::ExitCode,
};

use nix::{
    fcntl::{OFlag, open},
    libc,
    sys::{
        signal::{SigHandler, Signal, signal},
        stat::Mode,
    },
};

// With the unwinder linked in, libc is the only shared library to load.
#[cfg_attr(target_env = "gnu", link(name = "gcc_eh", kind = "static", modifiers = "+whole-archive"))]
unsafe extern "C" {}

/// Rust's own entry point reads /proc/self/maps, only to name a stack overflow if one should happen.
#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    // SAFETY: ignoring a signal installs no handler, and C's argv is `count` strings.
    let words = unsafe {
        _ = signal(Signal::SIGPIPE, SigHandler::SigIgn);
        std::slice::from_raw_parts(words, count as usize).iter().map(|&word| CStr::from_ptr(word))
    };
    fill_closed_standard_streams();
    let status = rocwrap::main(words.map(|word| OsStr::from_bytes(word.to_bytes()).to_owned()));
    // An ExitCode does not give its number away.
    (0..=u8::MAX).find(|&code| ExitCode::from(code) == status).map_or(1, c_int::from)
}

/// With stderr closed, the next file to be opened would get its number, and with it every message.
fn fill_closed_standard_streams() {
    let mut streams = [0, 1, 2].map(|fd| libc::pollfd { fd, events: 0, revents: 0 });
    // SAFETY: the array has three entries. nix's `poll` may not be given a descriptor that is closed.
    unsafe { libc::poll(streams.as_mut_ptr(), 3, 0) };
    for _ in streams.iter().filter(|stream| stream.revents & libc::POLLNVAL != 0) {
        _ = open("/dev/null", OFlag::O_RDWR, Mode::empty()).map(IntoRawFd::into_raw_fd);
    }
}
