//! CMake's precompiled headers in HIP compiles. One precompiled header serves one pass, and a HIP compile has
//! several, so the header is included as text. CMake names it as text too, in every command.

use std::ffi::OsString;

use super::Draft;
use crate::cmdline::{
    args::Arg,
    invocation::{Invocation, LANGUAGE, Language},
};

const WHY: &str = "a precompiled header cannot serve the several passes of a HIP compile";

/// `cxx_is_hip` says that the compiler takes C++ sources for HIP without being told.
pub fn include_as_text(draft: &mut Draft, cxx_is_hip: bool) {
    if position(&draft.args, "-include").is_none() {
        return;
    }
    draft.rule = "precompiled-header";
    let states = |arg: &Arg, language: &str| arg.value_of(LANGUAGE).is_some_and(|name| name == language);
    let is_hip_build = cxx_is_hip || draft.args.iter().any(|arg| states(arg, "hip"));
    if position(&draft.args, "-emit-pch").is_some() {
        if is_hip_build && draft.args.iter().any(|arg| states(arg, "c++-header")) {
            // The build tool still wants the file and its dependencies, which the preprocessor gives cheaply.
            draft.replace(WHY, |arg| match arg {
                _ if carries(arg, "-emit-pch") || arg.is("-c") => Some(Vec::new()),
                _ if states(arg, "c++-header") => Some(["-x", "hip"].map(OsString::from).into()),
                _ => None,
            });
            draft.append(WHY, ["--cuda-host-only", "-E", "-Wno-unused-command-line-argument"]);
        }
    } else if let Some(at) = position(&draft.args, "-include-pch") {
        let invocation = Invocation::of(&draft.args);
        if invocation.compiles(Language::Hip) || cxx_is_hip && invocation.compiles(Language::Cxx) {
            let mut indices = 0..;
            draft.remove(WHY, |_| indices.next().is_some_and(|index| index == at || index == at + 1));
        }
    }
}

fn position(args: &[Arg], option: &str) -> Option<usize> {
    args.iter().position(|arg| carries(arg, option))
}

fn carries(arg: &Arg, option: &str) -> bool {
    arg.is("-Xclang") && arg.words().nth(1).is_some_and(|word| word == option)
}
