//! The files that a command line asks for, worked out without clang's driver.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use crate::cmdline::{
    args::{self, Arg},
    invocation::Invocation,
};

const DEPFILE_SWITCHES: &[&str] = &["-MD", "-MMD", "--write-dependencies", "--write-user-dependencies"];

pub fn object(args: &[Arg], invocation: &Invocation) -> Option<PathBuf> {
    let extension = if args::has(args, &["-emit-llvm"]) { "bc" } else { "o" };
    invocation.output.as_ref().map(PathBuf::from).or_else(|| named_after_source(invocation, extension))
}

/// The front end takes the last name that it is given. The driver gives it the name from `-MF` first, then those
/// passed on for the preprocessor, and then those of `-Xclang`.
pub fn depfile(args: &[Arg], invocation: &Invocation) -> Option<PathBuf> {
    let (mut is_wanted, mut named) = (false, None);
    let (mut for_preprocessor, mut for_front_end) = (Vec::new(), Vec::new());
    for arg in args {
        is_wanted |= arg.is_any(DEPFILE_SWITCHES);
        named = arg.value_of(&["-MF"]).or(named);
        for_preprocessor.extend(arg.value_of(&["-Xpreprocessor"]));
        for_front_end.extend(arg.value_of(&["-Xclang=", "-Xclang"]));
        let Some(list) = arg.value_of(&["-Wp,"]) else { continue };
        match &list.as_bytes().split_str(",").map(OsStr::from_bytes).collect::<Vec<_>>()[..] {
            // The driver reads `-Wp,-MD,FILE` as `-MD -MF FILE`.
            [switch, file @ ..] if *switch == "-MD" || *switch == "-MMD" => {
                is_wanted = true;
                named = file.first().copied().or(named);
            }
            words => for_preprocessor.extend(words),
        }
    }
    let passed_on = [for_preprocessor, for_front_end].concat();
    match passed_on.windows(2).rfind(|pair| pair[0] == "-dependency-file") {
        Some(pair) => Some(pair[1].into()),
        None if !is_wanted => None,
        None => named
            .map(PathBuf::from)
            .or_else(|| Some(Path::new(invocation.output.as_ref()?).with_extension("d")))
            .or_else(|| named_after_source(invocation, "d")),
    }
}

/// The default name of an output. That file goes in the working directory, wherever the source is.
fn named_after_source(invocation: &Invocation, extension: &str) -> Option<PathBuf> {
    Some(Path::new(Path::new(&invocation.inputs.first()?.path).file_name()?).with_extension(extension))
}
