//! Gives each HIP object an ID that does not depend on its targets.
//!
//! The ID is in the names of symbols in the host code and in each code object. Clang's own is a hash of
//! all arguments, so one more target would change the code of every other.

use std::{os::unix::ffi::OsStrExt, path::Path};

use super::{Draft, Facts, target_flags};
use crate::{
    args::Arg,
    error::Result,
    host::Host,
    invocation::{Invocation, Language, Mode},
};

/// Flags that cannot tell two objects apart, and that come and go between builds of one object.
const INCIDENTAL: &[&str] = &[
    "-Xarch_gfx*",
    "--offload-compress*",
    "--no-offload-compress",
    "--offload-jobs=*",
    "-M*",
    "-W*",
    "-w",
    "-v",
    "-###",
    "-pipe",
    "-fcolor-diagnostics",
    "-fno-color-diagnostics",
    "-fdiagnostics-*",
    "-fno-diagnostics-*",
    "-fmessage-length=*",
];
const PASSED_ON: &[&str] = &["-Wp,*", "-Wa,*"];
const STATED_DIRECTORY: &[&str] = &["-ffile-compilation-dir=*", "-fdebug-compilation-dir*"];

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let invocation = &facts.invocation;
    // One flag would give several sources the same ID.
    let sources = invocation.inputs.iter().filter(|input| input.language == Language::Hip).count();
    if sources == 1 && invocation.mode > Mode::Preprocess && !draft.has_match(&["-cuid=*", "-fuse-cuid=*"]) {
        let flag = format!("-cuid={}", id(&draft.args, invocation, &facts.context.host));
        draft.prepend_optional("each target's code stays the same when other targets come and go", [flag]);
    }
    Ok(())
}

fn id(args: &[Arg], invocation: &Invocation, host: &Host) -> String {
    let matters =
        |arg: &&Arg| arg.matches_any(PASSED_ON) || !arg.matches_any(INCIDENTAL) && !target_flags::is_one(arg);
    let mut hasher = blake3::Hasher::new();
    for word in args.iter().filter(matters).flat_map(Arg::words) {
        hasher.update(word.as_bytes()).update(b"\0");
    }
    if needs_directory(args, invocation, host) {
        hasher.update(host.cwd.as_os_str().as_bytes());
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

/// Recursive make can run one command in two directories and link both objects. Bazel's paths are unique
/// by themselves, and its directory is new for each run.
fn needs_directory(args: &[Arg], invocation: &Invocation, host: &Host) -> bool {
    let output = Path::new(invocation.output.as_deref().unwrap_or_default());
    !output.is_absolute()
        && !output.starts_with("bazel-out")
        && host.var("PWD").is_none_or(|name| name != "/proc/self/cwd")
        && !args.iter().any(|arg| arg.matches_any(STATED_DIRECTORY))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args;

    fn id_in(cwd: &str, line: &str) -> String {
        let args = args::parse(line.split(' '));
        id(&args, &Invocation::of(&args), &Host { cwd: cwd.into(), ..Host::default() })
    }

    #[test]
    fn targets_and_warnings_do_not_count() {
        let plain = id_in("/a", "--offload-arch=gfx906 -c k.hip");
        assert_eq!(
            plain,
            id_in("/a", "--offload-arch=gfx90a --offload-arch=gfx1100 -Xarch_gfx90a -O1 -Wall -MD -c k.hip")
        );
    }

    #[test]
    fn objects_that_may_meet_in_one_link_differ() {
        let lines =
            ["-c k.hip", "-c j.hip", "-c k.hip -o x.o", "-DA -c k.hip", "-Wp,-DA -c k.hip", "-c /src/k.hip"];
        let ids: std::collections::HashSet<_> =
            lines.iter().flat_map(|line| ["/a", "/b"].map(|cwd| id_in(cwd, line))).collect();
        assert_eq!(ids.len(), 2 * lines.len());
    }

    #[test]
    fn a_sandbox_does_not_count() {
        let line = "-c k.hip -o bazel-out/k.o";
        assert_eq!(id_in("/sandbox/1", line), id_in("/sandbox/2", line));
    }
}
