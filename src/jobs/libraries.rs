//! The shared libraries that a program loads.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{
    compile::{Compile, check_not_a_script},
    stop::Stop,
};
use crate::cmdline::run;

/// Asks the dynamic loader, as ldd does. The list includes the loader itself. A static program prints its version
/// instead, which names no library.
pub fn libraries(program: &Path, compile: &Compile) -> Result<Vec<PathBuf>, Stop> {
    check_not_a_script(program)?;
    let mut command = run::command_in(program, &compile.plan.env);
    command.arg("--version").env("LD_TRACE_LOADED_OBJECTS", "1");
    let library = |line: &[u8]| {
        let named = line.rsplit_once_str(" (0x")?.0;
        let path = named.split_once_str(" => ").map_or(named.trim_ascii(), |(_, path)| path);
        path.contains(&b'/').then(|| OsStr::from_bytes(path).into())
    };
    Ok(compile.local.query(command)?.stdout.lines().filter_map(library).collect())
}
