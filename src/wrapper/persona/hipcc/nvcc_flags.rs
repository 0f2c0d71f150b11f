//! Drops or translates the nvcc flags that a `setup.py` hands to hipcc too.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
};

use crate::{
    cmdline::args::{self, Arg},
    wrapper::rewrite::Draft,
};

static SWITCHES: &[&str] = table!("flags.nvcc_switches");
static WITH_VALUE: &[&str] = table!("flags.nvcc_options");
const FOR_HOST_COMPILER: &[&str] = &["-Xcompiler", "--compiler-options"];

pub fn translate(draft: &mut Draft) {
    let is_nvccs = |arg: &Arg| arg.is_any(SWITCHES) || value(arg, WITH_VALUE).is_some();
    if !draft.args.iter().any(|arg| is_nvccs(arg) || value(arg, FOR_HOST_COMPILER).is_some()) {
        return;
    }
    // Only hipcc reads these options as nvcc does. To clang, `-Xcompiler` is a flag without a value.
    draft.args = args::regroup(&draft.args, &[WITH_VALUE, FOR_HOST_COMPILER].concat());
    draft.remove("it is for nvcc, and means nothing for AMD", is_nvccs);
    draft.replace("nvcc passes these on to the host's compiler", |arg| {
        value(arg, FOR_HOST_COMPILER).map(split)
    });
    // A flag that was passed on may take the word after it, as in `-Xcompiler -isystem DIR`.
    draft.args = args::regroup(&draft.args, &[]);
}

/// Returns the value if `arg` is one of these options. nvcc takes it from the next word or after `=`.
fn value<'a>(arg: &'a Arg, names: &[&str]) -> Option<&'a [u8]> {
    names.iter().find_map(|name| match arg.after(name)? {
        [] => Some(arg.words().nth(1).map_or(&[][..], |word| word.as_bytes())),
        rest => rest.strip_prefix(b"="),
    })
}

/// Splits the value of `-Xcompiler` into flags. nvcc separates them with commas, and PyTorch puts quotes around
/// its own.
fn split(list: &[u8]) -> Vec<OsString> {
    let flags = list.split(|byte| b",'".contains(byte)).filter(|flag| !flag.is_empty());
    flags.map(|flag| OsStr::from_bytes(flag).to_owned()).collect()
}
