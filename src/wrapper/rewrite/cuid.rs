//! Gives each HIP object an ID that depends neither on its targets nor on its directory.
//!
//! The ID is in the names of symbols in the host code and in each code object. Clang's own is a hash of
//! all arguments, so one more target would change the code of every other.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{Draft, Facts, target_flags};
use crate::{
    cmdline::{
        args::Arg,
        invocation::{Invocation, LANGUAGE, Language, Mode, OUTPUT},
        paths::{FORCED_HEADERS, PREFIX_MAPS, SEARCH_DIRS, split_map},
        unit_id::{self, Recipe},
    },
    error::Result,
    sys::{host::Host, paths},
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
/// These flags name directories, on which the ID must not depend.
const DIRECTORIES: &[&str] = &["-L*", "-B*", "-ffile-compilation-dir=*", "-fdebug-compilation-dir*"];

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let invocation = &facts.invocation;
    // A command with several sources keeps clang's own IDs, because one `-cuid` would give them all the same.
    let sources = invocation.inputs.iter().filter(|input| input.language == Language::Hip).count();
    if sources == 1 && invocation.mode > Mode::Preprocess && !draft.has_match(&["-cuid=*", "-fuse-cuid=*"]) {
        let host = &facts.context.host;
        let mut recipe = recipe(&draft.args, invocation, host);
        // From release 19 a link refuses two objects with one ID. Before that, an -fgpu-rdc link silently merges
        // their static kernels, so the ID has to tell apart even objects that differ only by their directories.
        if invocation.rdc && !facts.clang.at_least(19) && !invocation.is_under_bazel(host) {
            recipe.command = with_directories(recipe.command, &draft.args, host);
        }
        draft.plan.id_recipe = Some(recipe);
        let why = "each target's code stays the same with other targets, and in another directory";
        draft.prepend_optional(why, [unit_id::PENDING]);
    }
    Ok(())
}

fn recipe(args: &[Arg], invocation: &Invocation, host: &Host) -> Recipe {
    let matters = |arg: &&Arg| {
        arg.matches_any(PASSED_ON) || !arg.matches_any(INCIDENTAL) && !target_flags::is_target_flag(arg)
    };
    // The ID must not change when a cache in front of rocwrap reorders the arguments, or spells out the language
    // and the output.
    let is_left_out = |arg: &&Arg| {
        [LANGUAGE, OUTPUT, SEARCH_DIRS, FORCED_HEADERS, PREFIX_MAPS]
            .iter()
            .any(|names| arg.value_of(names).is_some())
            || arg.matches_any(DIRECTORIES)
    };
    let mut words: Vec<_> =
        args.iter().filter(|arg| matters(arg) && !is_left_out(arg)).map(without_directory).collect();
    words.sort_unstable();
    words.extend(output_name(args, invocation, &host.cwd).map(Into::into));

    let values = |names| args.iter().filter_map(move |arg| arg.value_of(names)).map(PathBuf::from);
    let inputs = invocation.inputs.iter().filter(|input| input.language == Language::Hip);
    let mut sources: Vec<_> = inputs.map(|input| PathBuf::from(&input.path)).collect();
    if invocation.is_under_bazel(host) {
        // Under Bazel each object has its own output path, so the sources need not be read.
        sources.clear();
    } else if sources.iter().all(|source| source.is_file()) {
        sources.extend(values(FORCED_HEADERS));
    } else {
        // A source from a pipe can be read only once, by clang. The working directory tells such objects apart
        // instead.
        words.push(host.cwd.clone().into());
        sources.clear();
    }
    // Installed headers are the same for every object of a link.
    let is_installed =
        |dir: &PathBuf| dir.is_absolute() && values(&["-isystem", "-idirafter"]).any(|it| it == *dir);
    Recipe {
        command: blake3::hash(words.join(OsStr::new("\0")).as_bytes()).into(),
        sources,
        search_dirs: values(SEARCH_DIRS).filter(|dir| !is_installed(dir)).collect(),
    }
}

/// Adds the working directory, and the paths of the source and of the directories for headers, to a digest.
fn with_directories(digest: [u8; 32], args: &[Arg], host: &Host) -> [u8; 32] {
    let headers = args.iter().filter_map(|arg| arg.value_of(SEARCH_DIRS).or(arg.value_of(FORCED_HEADERS)));
    let paths: Vec<_> =
        [host.cwd.as_os_str()].into_iter().chain(args.iter().filter_map(Arg::input)).chain(headers).collect();
    blake3::keyed_hash(&digest, paths.join(OsStr::new("\0")).as_bytes()).into()
}

/// Returns an input's file name, or an option cut off at the first absolute path in it.
fn without_directory(arg: &Arg) -> OsString {
    if let Some(input) = arg.input() {
        return Path::new(input).file_name().unwrap_or_default().into();
    }
    let word = arg.as_one_word();
    let is_value = arg.words().nth(1).is_some_and(|value| value.as_bytes().starts_with(b"/"));
    let starts_path =
        |at: &usize| is_value || word.as_bytes()[..*at].last().is_some_and(|it| b"=\"',".contains(it));
    let end = word.as_bytes().find_iter("/").find(starts_path).unwrap_or(word.len());
    OsStr::from_bytes(&word.as_bytes()[..end]).into()
}

/// Returns the output's path relative to the working directory. If a prefix map covers more of the path, the
/// mapped path is returned.
fn output_name(args: &[Arg], invocation: &Invocation, cwd: &Path) -> Option<PathBuf> {
    let Some(output) = &invocation.output else {
        return Some(Path::new(Path::new(&invocation.inputs.first()?.path).file_name()?).with_extension("o"));
    };
    let path = cwd.join(output);
    let maps = args.iter().filter_map(|arg| split_map(arg.value_of(PREFIX_MAPS)?));
    let below = maps.chain([(cwd.as_os_str(), OsStr::new(""))]).filter_map(|(old, new)| {
        let rest = path.strip_prefix(old).ok()?;
        Some((std::cmp::Reverse(rest.as_os_str().len()), Path::new(new).join(rest)))
    });
    Some(
        below
            .max_by_key(|(closeness, _)| *closeness)
            .map_or_else(|| paths::relative(&path, cwd), |(_, name)| name),
    )
}

#[cfg(test)]
mod tests {
    use std::{collections::HashSet, fs};

    use super::*;
    use crate::cmdline::args;

    /// The digest of a command in `cwd`, in which `@` stands for a directory that has `k.hip` and `j.hip`.
    fn digest_in(cwd: &str, line: &str) -> [u8; 32] {
        let dir = tempfile::tempdir().unwrap();
        ["k.hip", "j.hip"].iter().for_each(|name| fs::write(dir.path().join(name), "").unwrap());
        let args = args::parse(line.replace('@', dir.path().to_str().unwrap()).split(' '));
        recipe(&args, &Invocation::of(&args), &Host { cwd: cwd.into(), ..Host::default() }).command
    }

    #[test]
    fn targets_and_warnings_do_not_count() {
        assert_eq!(
            digest_in("/a", "--offload-arch=gfx906 -c @/k.hip"),
            digest_in(
                "/a",
                "--offload-arch=gfx90a --offload-arch=gfx1100 -Xarch_gfx90a -O1 -Wall -MD -c @/k.hip"
            )
        );
    }

    #[test]
    fn order_and_spelling_do_not_count() {
        assert_eq!(
            digest_in("/a", "-c -I inc -DA @/k.hip"),
            digest_in("/a", "-DA -Iinc -x hip -c -o k.o @/k.hip")
        );
    }

    #[test]
    fn directories_do_not_count() {
        let line = "-c @/k.hip -I@ -isystem @ -DROOT=\"@\" --sysroot @ -ffile-prefix-map=@=/src -o";
        assert_eq!(digest_in("/a", &format!("{line} /a/x/k.o")), digest_in("/b/c", &format!("{line} x/k.o")));
        assert_eq!(digest_in("/a", &format!("{line} @/k.o")), digest_in("/b/c", &format!("{line} @/k.o")));
    }

    #[test]
    fn objects_that_may_meet_in_one_link_differ() {
        let lines = ["", "-o x.o", "-o x/k.o", "-o /b/k.o", "-DA", "-DA=1/2", "-DA=1/3", "-Wp,-DA"];
        let digests = lines.map(|flags| digest_in("/a", format!("-c @/k.hip {flags}").trim()));
        let others = [digest_in("/a", "-c @/j.hip -o k.o"), digest_in("/a", "-c -x hip - -o k.o")];
        let from_pipe = digest_in("/b", "-c -x hip - -o k.o");
        assert_eq!(
            HashSet::<[u8; 32]>::from_iter(digests.into_iter().chain(others).chain([from_pipe])).len(),
            11
        );
    }
}
