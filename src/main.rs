//! The entry point. Every compiler call pays for this program's start-up, so it skips Rust's runtime set-up.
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

// Linking the unwinder statically leaves libc as the only shared library to load.
#[cfg_attr(target_env = "gnu", link(name = "gcc_eh", kind = "static", modifiers = "+whole-archive"))]
unsafe extern "C" {}

/// Replaces Rust's own entry point, which reads /proc/self/maps only so that it can report a stack overflow.
#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    // SAFETY: ignoring a signal installs no handler, and C's argv is `count` strings.
    let words = unsafe {
        _ = signal(Signal::SIGPIPE, SigHandler::SigIgn);
        std::slice::from_raw_parts(words, count as usize).iter().map(|&word| CStr::from_ptr(word))
    };
    fill_closed_standard_streams();
    let status = rocwrap::main(words.map(|word| OsStr::from_bytes(word.to_bytes()).to_owned()));
    // `ExitCode` has no accessor for its number, so the number is found by comparison.
    (0..=u8::MAX).find(|&code| ExitCode::from(code) == status).map_or(1, c_int::from)
}

/// Opens /dev/null for each standard stream that is closed. Otherwise the next file to be opened could become
/// stderr, and messages would be written into it.
fn fill_closed_standard_streams() {
    let mut streams = [0, 1, 2].map(|fd| libc::pollfd { fd, events: 0, revents: 0 });
    // SAFETY: the array has three entries. nix's `poll` may not be given a descriptor that is closed.
    unsafe { libc::poll(streams.as_mut_ptr(), 3, 0) };
    for _ in streams.iter().filter(|stream| stream.revents & libc::POLLNVAL != 0) {
        _ = open("/dev/null", OFlag::O_RDWR, Mode::empty()).map(IntoRawFd::into_raw_fd);
    }
}
