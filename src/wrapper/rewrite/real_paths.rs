//! Replaces the paths of a generated root by the real ones, so that no object, library or cache key names it.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
};

use camino::Utf8Path;
use memchr::memmem;

use super::{Draft, Facts, default_includes};
use crate::{
    cmdline::args::Arg,
    error::Result,
    toolchain::real_paths::{self, OWN_HEADERS, Root},
};

const WHY: &str = "what is built has to work without the generated root";
const SEARCH_DIRS: &[&str] = &["-I", "-isystem", "-idirafter", "-iquote", "-cxx-isystem"];
/// Paths in these options are replaced too. `-L` is left out on purpose: it leaves no trace in the output, and
/// `/usr/lib` in its place would hide the libraries of later `-L` flags.
const OTHER_PATHS: &[&str] = &["-D*", "-include", "-imacros", "-B*", "-Wl,*", "-Xlinker", "-rpath"];

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let (context, mut seen) = (facts.context, Vec::new());
    let as_called = context.host.argv0.ancestors().nth(2).and_then(Utf8Path::from_path);
    let in_variable = context.host.var("ROCM_PATH").and_then(OsStr::to_str).map(Utf8Path::new);
    let pinned = context.pin.as_ref().and_then(|pin| Utf8Path::new(&pin.path).ancestors().nth(2));
    for dir in [as_called, in_variable, pinned].into_iter().flatten().filter(|dir| dir.is_absolute()) {
        let is_named = |word: &OsString| memmem::find(word.as_bytes(), dir.as_str().as_bytes()).is_some();
        if !seen.contains(&dir)
            && draft.args.iter().flat_map(Arg::words).any(is_named)
            && let Some(root) = Root::at(dir)
        {
            replace_paths(&root, facts, draft);
        }
        seen.push(dir);
    }
    Ok(())
}

/// Replaces the paths of one root. Its `include` needs care: the real directory lacks the headers that rocwrap
/// generates, and may hold those of other software.
fn replace_paths(root: &Root, facts: &Facts, draft: &mut Draft) {
    let own_headers = root.dir.join(OWN_HEADERS);
    let searched = |arg: &Arg| Some(Utf8Path::new(arg.value_of(SEARCH_DIRS)?.to_str()?).to_owned());
    let real_include = facts.toolchain.hip.as_ref().map(|hip| hip.include_dir()).unwrap_or_default();
    let is_whole_include = |arg: &Arg| {
        let real = searched(arg).and_then(|dir| root.real_path(dir.strip_prefix(&root.dir).ok()?));
        real.is_some_and(|real| real == real_include)
    };
    let names_whole_include = draft.args.iter().any(is_whole_include);
    // In a prefix such as conda's, the real directory would bring other software's headers with it.
    let can_search_real_include = facts.toolchain.hip.as_ref().is_some_and(|hip| !hip.shares_its_prefix())
        || !facts.is_cross && default_includes::is_default(facts, real_include.as_std_path());
    draft.replace(WHY, |arg| {
        if searched(arg).is_some_and(|dir| dir == own_headers) {
            return Some(Vec::new());
        }
        let holds_paths = arg.input().is_some()
            || arg.matches_any(OTHER_PATHS)
            || searched(arg).is_some() && (can_search_real_include || !is_whole_include(arg));
        // A run path that ends with a colon is left alone. CMake writes one when it is going to edit the path at
        // install time, and then expects to find it unchanged.
        let is_cmakes = arg.words().last().is_some_and(|word| word.as_bytes().ends_with(b":"));
        (holds_paths && !is_cmakes)
            .then(|| arg.words().map(|word| with_real_paths(word, root, arg)).collect())
            .filter(|words: &Vec<_>| words.iter().ne(arg.words()))
    });
    if names_whole_include && !can_search_real_include {
        draft.prepend_optional(
            WHY,
            [format!("-ffile-prefix-map={}={real_include}", root.dir.join("include"))],
        );
    }
    if names_whole_include && own_headers.exists() {
        draft.prepend_optional(
            "only the root has ROCm's version header",
            [format!("-idirafter{own_headers}")],
        );
    }
}

fn with_real_paths(word: &OsStr, root: &Root, arg: &Arg) -> OsString {
    let text = word.as_bytes();
    let mentions =
        memmem::find_iter(text, root.dir.as_str()).filter_map(|start| root.mention_at(text, start));
    // A user may keep sources and outputs in the root's directory. So a path is replaced only if it exists in
    // the root, and the root's own path only in a macro.
    let is_the_roots =
        |within: &Utf8Path| if within == "" { arg.starts_with("-D") } else { root.dir.join(within).exists() };
    let replacements = mentions
        .filter(|it| is_the_roots(&it.within))
        .filter_map(|it| Some((it.bytes, root.real_path(&it.within)?)));
    OsString::from_vec(real_paths::replaced(text, replacements))
}
