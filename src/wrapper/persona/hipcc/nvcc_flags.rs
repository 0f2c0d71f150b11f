//! The flags for nvcc that a `setup.py` hands to hipcc too.

use std::{
    ffi::{OsStr, OsString},
    mem,
    os::unix::ffi::OsStrExt,
};

use crate::{cmdline::args::Arg, wrapper::rewrite::Draft};

static SWITCHES: &[&str] = table!("flags.nvcc_switches");
static WITH_VALUE: &[&str] = table!("flags.nvcc_options");
const FOR_HOST_COMPILER: &[&str] = &["-Xcompiler", "--compiler-options"];

pub fn translate(draft: &mut Draft) {
    let mut is_value = false;
    draft.remove("it is for nvcc, and means nothing for AMD", |arg| {
        mem::replace(&mut is_value, arg.is_any(WITH_VALUE))
            || arg.is_any(SWITCHES)
            || arg.is_any(WITH_VALUE)
            || joined_value(arg, WITH_VALUE).is_some()
    });
    let mut is_value = false;
    draft.replace("nvcc passes these on to the host's compiler", |arg| {
        if mem::replace(&mut is_value, arg.is_any(FOR_HOST_COMPILER)) {
            return Some(arg.words().flat_map(|word| split(word.as_bytes())).collect());
        }
        arg.is_any(FOR_HOST_COMPILER)
            .then(Vec::new)
            .or_else(|| joined_value(arg, FOR_HOST_COMPILER).map(split))
    });
}

fn joined_value<'a>(arg: &'a Arg, names: &[&str]) -> Option<&'a [u8]> {
    names.iter().find_map(|name| arg.option()?.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
}

/// nvcc takes a list with commas, and PyTorch puts quotes around its own.
fn split(list: &[u8]) -> Vec<OsString> {
    let flags = list.split(|byte| b",'".contains(byte)).filter(|flag| !flag.is_empty());
    flags.map(|flag| OsStr::from_bytes(flag).to_owned()).collect()
}
