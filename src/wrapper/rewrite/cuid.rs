//! Gives each HIP object an ID that does not depend on its targets.
//!
//! The ID is in the names of symbols in the host code and in each code object. Clang's own is a hash of
//! all arguments, so one more target would change the code of every other.

use std::{
    collections::HashSet,
    ffi::OsStr,
    fs, iter,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{Draft, Facts, target_flags};
use crate::{
    cmdline::{
        args::Arg,
        invocation::{Invocation, LANGUAGE, Language, Mode, OUTPUT},
    },
    error::Result,
    sys::host::{Host, file_id},
};

/// These flags are left out of the ID. They come and go between builds of one object, and never tell two objects
/// apart.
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
/// These match `-W*` above, but are not warnings, and so count towards the ID.
const PASSED_ON: &[&str] = &["-Wp,*", "-Wa,*"];
const STATED_DIRECTORY: &[&str] = &["-ffile-compilation-dir=*", "-fdebug-compilation-dir*"];

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let invocation = &facts.invocation;
    // A command with several sources keeps clang's own IDs, because one `-cuid` would give them all the same.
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
    // The ID must not change when a cache in front of rocwrap reorders the arguments, or spells out the language
    // and the output.
    let is_restated = |arg: &&Arg| arg.value_of(LANGUAGE).or(arg.value_of(OUTPUT)).is_some();
    let mut words: Vec<_> =
        args.iter().filter(|arg| matters(arg) && !is_restated(arg)).map(Arg::as_one_word).collect();
    words.sort_unstable();
    let default_output = || {
        Some(Path::new(Path::new(&invocation.inputs.first()?.path).file_name()?).with_extension("o").into())
    };
    words.extend(invocation.output.clone().or_else(default_output));
    let mut hasher = blake3::Hasher::new();
    for word in words {
        hasher.update(word.as_bytes()).update(b"\0");
    }
    // Recursive make can run one command in two directories and link both objects, so the directory has to
    // count. Under Bazel it must not: output paths are unique there, and the directory is new for each run.
    let has_unique_output = invocation.output.as_ref().is_some_and(|output| Path::new(output).is_absolute());
    if !has_unique_output && !invocation.is_under_bazel(host) {
        if args.iter().any(|arg| arg.matches_any(STATED_DIRECTORY)) {
            // The caller wants the same object in every directory, so only the sources may tell two apart.
            local_sources(args, invocation, host).for_each(|text| _ = hasher.update(&text));
        } else {
            hasher.update(host.cwd.as_os_str().as_bytes());
        }
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

/// Returns the text of the source and of the headers that it reaches by relative paths. Files with absolute
/// paths are left out, since they are the same from every directory.
fn local_sources(args: &[Arg], invocation: &Invocation, host: &Host) -> impl Iterator<Item = Vec<u8>> {
    let values = |names| args.iter().filter_map(move |arg| arg.value_of(names)).map(PathBuf::from);
    let dirs: Vec<_> = values(&["-I", "-iquote", "-isystem"][..]).filter(|dir| dir.is_relative()).collect();
    let mut pending: Vec<_> = values(&["-include"])
        .chain(invocation.inputs.iter().map(|input| input.path.clone().into()))
        .collect();
    let mut seen = HashSet::new();
    iter::from_fn(move || {
        let is_new = |path: &PathBuf| {
            let path = host.cwd.join(path);
            path.is_file() && seen.insert(file_id(path))
        };
        let path = iter::from_fn(|| pending.pop()).find(is_new)?;
        let text = fs::read(host.cwd.join(&path)).unwrap_or_default();
        for name in text.split(|&byte| byte == b'\n').filter_map(included_name) {
            let beside = path.parent().filter(|dir| dir.is_relative());
            pending.extend(
                beside.into_iter().chain(dirs.iter().map(PathBuf::as_path)).map(|dir| dir.join(name)),
            );
        }
        Some(text)
    })
}

fn included_name(line: &[u8]) -> Option<&OsStr> {
    let directive =
        line.trim_ascii_start().strip_prefix(b"#")?.trim_ascii_start().strip_prefix(b"include")?;
    directive.split(|byte| b"\"<>".contains(byte)).nth(1).map(OsStr::from_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cmdline::args;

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
    fn order_and_spelling_do_not_count() {
        assert_eq!(
            id_in("/a", "-c -I inc -DA src/k.hip"),
            id_in("/a", "-DA -Iinc -x hip -c -o k.o src/k.hip")
        );
    }

    #[test]
    fn objects_that_may_meet_in_one_link_differ() {
        let lines =
            ["-c k.hip", "-c j.hip", "-c k.hip -o x.o", "-DA -c k.hip", "-Wp,-DA -c k.hip", "-c /src/k.hip"];
        let ids: HashSet<_> =
            lines.iter().flat_map(|line| ["/a", "/b"].map(|cwd| id_in(cwd, line))).collect();
        assert_eq!(ids.len(), 2 * lines.len());
    }

    #[test]
    fn a_sandbox_does_not_count() {
        let line = "-c k.hip -o bazel-out/k.o";
        assert_eq!(id_in("/sandbox/1", line), id_in("/sandbox/2", line));
    }
}
