//! Every compiler call pays for this program's start-up, so it skips what it can of Rust's.
#![no_main]

use std::{
    ffi::{CStr, OsStr, c_char, c_int},
    os::unix::ffi::OsStrExt,
    process::ExitCode,
};

use nix::sys::signal::{SigHandler, Signal, signal};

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
    let status = rocwrap::main(words.map(|word| OsStr::from_bytes(word.to_bytes()).to_owned()));
    // An ExitCode does not give its number away.
    (0..=u8::MAX).find(|&code| ExitCode::from(code) == status).map_or(1, c_int::from)
}
