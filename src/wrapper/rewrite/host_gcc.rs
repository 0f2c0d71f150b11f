//! Makes clang use the chosen GCC's C++ library and start files, not the newest directory it sees.

use std::borrow::Cow;

use super::{Draft, Facts};
use crate::{
    cmdline::{
        args,
        invocation::{Language, Mode},
    },
    error::Result,
    sys::host::file_id,
    toolchain::discover::{GCC_FLAGS, GCC_INSTALL_FLAG, Gcc, Part},
};

/// Returns the GCC that the command uses. A sysroot's own GCC matches that sysroot's C library, so it wins
/// unless the command names another.
pub fn chosen<'a>(facts: &Facts<'a>) -> Option<Cow<'a, Gcc>> {
    let of_sysroot = facts.sysroot.as_ref().filter(|_| !facts.names_gcc).and_then(|root| {
        let root = facts.context.host.absolute(root).ok()?;
        [root.join("usr"), root].iter().find_map(|prefix| Gcc::newest_usable_in(prefix, facts.clang))
    });
    of_sysroot.map(Cow::Owned).or(facts.toolchain.gcc.as_ref().map(Cow::Borrowed))
}

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let is_query = facts.invocation.mode == Mode::Query;
    if facts.is_cross || draft.has(&["-m32", "-mx32"]) || is_query && !facts.asks_for_paths(draft) {
        return Ok(());
    }
    let other_library =
        draft.has(&["-stdlib=libc++", "--stdlib=libc++", "-nostdinc", "-nostdinc++", "-nostdlibinc"]);
    let reads_cxx_headers = !other_library
        && [Language::Hip, Language::Cxx, Language::Header]
            .into_iter()
            .any(|language| facts.invocation.compiles(language));
    let Some(gcc) = chosen(facts) else {
        // A clang behind a wrapper script, or one that comes with libc++, may work without any GCC.
        let has_own_library = facts.clang.resource_dir.is_none()
            || facts.clang.prefix().join("include/c++/v1").exists()
            || facts.context.host.var("NIX_CC").is_some();
        let saw_broken_gcc = facts
            .toolchain
            .rejected
            .iter()
            .any(|rejected| rejected.part == Part::Gcc && rejected.path.as_str().contains("/gcc/"));
        return if reads_cxx_headers && saw_broken_gcc && !has_own_library {
            facts.toolchain.gcc().map(drop)
        } else {
            Ok(())
        };
    };
    let given = args::last_value(&draft.args, GCC_INSTALL_FLAG)
        .and_then(|dir| file_id(facts.context.host.cwd.join(dir)));
    if gcc.chosen_by_clang
        || facts.clang.at_least(16) && given.is_some_and(|id| Some(id) == file_id(&gcc.install_dir))
    {
        return Ok(());
    }
    let why = format!("GCC {} serves every compile and link", gcc.version());
    if facts.clang.at_least(16) {
        draft.remove(&why, |arg| arg.value_of(GCC_FLAGS).is_some());
        draft.prepend_optional(&why, [format!("--gcc-install-dir={}", gcc.install_dir)]);
        return Ok(());
    }
    draft.remove("this clang has no such flag", |arg| arg.value_of(GCC_INSTALL_FLAG).is_some());
    if reads_cxx_headers {
        draft.prepend_optional(
            &why,
            gcc.include_dirs().iter().flat_map(|dir| ["-stdlib++-isystem", dir.as_str()]),
        );
    }
    if facts.is_link() || is_query {
        draft.prepend_optional(&why, [format!("-B{}", gcc.install_dir), format!("-L{}", gcc.install_dir)]);
    }
    Ok(())
}
