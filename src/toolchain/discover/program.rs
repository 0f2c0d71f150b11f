//! Tells a real compiler from a wrapper that goes by a compiler's name.

use std::{fs, os::unix::fs::MetadataExt};

use camino::{Utf8Path, Utf8PathBuf};

use super::{Flaw, Rejection};
use crate::sys::host::Host;

const WRAPPERS: &[&str] = &["rocwrap", "ccache", "sccache", "distcc", "icecc"];
/// Only files below this size are read as possible wrapper scripts. No real compiler is so small.
const SCRIPT_SIZE: u64 = 16 << 10;

/// Resolves the program's links, or says why it must not be run as a compiler.
pub fn resolve(path: &Utf8Path, host: &Host) -> Result<Utf8PathBuf, Rejection> {
    let real = path.canonicalize_utf8().map_err(|error| error.to_string())?;
    let metadata = real.metadata().map_err(|error| error.to_string())?;
    if !metadata.is_file() || metadata.mode() & 0o111 == 0 {
        return Err("it is not an executable file".into());
    }
    if let Some(wrapper) = WRAPPERS.iter().find(|name| real.file_name() == Some(name)) {
        return Err(Flaw::Wrapper.because(format!("it is {wrapper}")));
    }
    // rocwrap's own file is recognised by its size, which catches a copy as well as a hard link.
    if host.exe.metadata().is_ok_and(|own| own.len() == metadata.len()) {
        return Err(Flaw::Wrapper.because("it is rocwrap"));
    }
    if metadata.len() < SCRIPT_SIZE
        && let Ok(script) = fs::read_to_string(&real)
        && let Some(wrapper) = WRAPPERS.iter().find(|name| runs(&script, name))
    {
        return Err(Flaw::Wrapper.because(format!("it is a script that runs {wrapper}")));
    }
    Ok(real)
}

fn runs(script: &str, program: &str) -> bool {
    script.split([' ', '\t', '\n', '"', '\'']).any(|word| word.rsplit('/').next() == Some(program))
}
