//! Turns off CMake's precompiled headers in HIP compiles. One precompiled header serves one pass, and a HIP
//! compile has several. CMake also includes the header as text in every command, and that include remains.

use std::ffi::OsString;

use super::Draft;
use crate::cmdline::{
    args::{self, Arg},
    invocation::{Invocation, Language, is_language_flag, states_language},
};

const WHY: &str = "a precompiled header cannot serve the several passes of a HIP compile";

/// `cxx_is_hip` says that the compiler takes C++ sources for HIP without being told.
pub fn include_as_text(draft: &mut Draft, cxx_is_hip: bool) {
    if !draft.args.iter().any(|arg| carries(arg, "-include")) {
        return;
    }
    draft.rule = "precompiled-header";
    if draft.args.iter().any(|arg| carries(arg, "-emit-pch")) {
        let is_hip_build = cxx_is_hip || states_language(&draft.args, "hip");
        if is_hip_build && states_language(&draft.args, "c++-header") {
            // The build tool still wants the file and its dependencies, which the preprocessor gives cheaply.
            draft.replace(WHY, |arg| match arg {
                _ if carries(arg, "-emit-pch") || arg.is("-c") => Some(Vec::new()),
                _ if is_language_flag(arg, "c++-header") => Some(["-x", "hip"].map(OsString::from).into()),
                _ => None,
            });
            draft.append(WHY, ["--cuda-host-only", "-E", "-Wno-unused-command-line-argument"]);
        }
        return;
    }
    let invocation = Invocation::of(&draft.args);
    if invocation.compiles(Language::Hip) || cxx_is_hip && invocation.compiles(Language::Cxx) {
        draft.remove_runs(WHY, |rest| {
            let option = args::forwarded(rest, &["-Xclang"]).filter(|option| option.is("-include-pch"));
            option.map_or(0, |option| option.words().count())
        });
    }
}

fn carries(arg: &Arg, option: &str) -> bool {
    arg.is("-Xclang") && arg.words().nth(1).is_some_and(|word| word == option)
}
