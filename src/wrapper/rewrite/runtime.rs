//! Links the chosen install's HIP runtime. Clang would look in `ROOT/lib` only, and after /usr.

use std::{env::consts::ARCH, ffi::OsString, os::unix::ffi::OsStrExt, path::Path};

use super::{Draft, Driver, Facts};
use crate::{
    cmdline::args,
    error::Result,
    sys::{
        glob,
        host::file_id,
        library_dirs::{is_system_dir, loader_finds},
    },
};

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if facts.is_link() && draft.has(&["-r"]) && !facts.is_cross {
        draft.prepend_optional("a partial link takes no shared library", ["-no-hip-rt"]);
    }
    if !facts.is_link() || facts.is_cross || draft.has(&["-r", "-static", "-no-hip-rt", "--emit-static-lib"])
    {
        return Ok(());
    }
    let (host, contents) = (&facts.context.host, facts.link_contents(draft)?);
    let needs_runtime = if draft.has(&["-nostdlib"]) {
        // libtool links with `-nostdlib` and adds the libraries that it saw in a test link. That link had no
        // kernels, so the runtime is not among them.
        let has_other_runtime = contents.files.iter().any(|file| {
            file.path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libamdhip64"))
                && facts
                    .toolchain
                    .runtime
                    .as_ref()
                    .is_none_or(|runtime| file_id(&runtime.path) != Some(file.id))
        });
        (contents.registers_kernels || !contents.unlinked.is_empty()) && !has_other_runtime
    } else {
        facts.is_hip() || draft.has(&["--hip-link"]) || contents.registers_kernels
    };
    if !needs_runtime
        && (facts.driver != Driver::Hip || facts.toolchain.runtime.is_none() || draft.has(&["-nostdlib"]))
    {
        return Ok(());
    }
    let dir = facts.toolchain.lib_dir()?;
    let installed = facts.toolchain.runtime()?.path.as_std_path();
    let runtime =
        Some(facts.in_sysroot(installed)).filter(|copy| copy.exists()).unwrap_or(installed.to_owned());
    if !is_system_dir(dir, host) {
        draft.append(
            "-l finds the chosen install's libraries",
            runtime.parent().map(|dir| args::joined("-L", dir)),
        );
    }
    if !needs_runtime {
        return Ok(());
    }
    draft.prepend_optional("the runtime is linked by its path instead", ["-no-hip-rt"]);
    draft.append("the chosen install's runtime", name_for_linker(&runtime, facts, draft)?);
    if !loader_finds(dir, host) && !draft.has(&["-fno-rtlib-add-rpath", "--no-offload-add-rpath"]) {
        draft.append(
            "the loader would not find the runtime there",
            ["-Xlinker", "-rpath", "-Xlinker", dir.as_str()],
        );
    }
    if facts.toolchain.gcc.as_ref().is_some_and(|gcc| gcc.major() < 13) {
        let patterns = [
            format!("lib/linux/libclang_rt.builtins-{ARCH}.a"),
            format!("lib/{ARCH}-*/libclang_rt.builtins.a"),
        ];
        let builtins = facts
            .clang
            .resource_dir
            .iter()
            .flat_map(|dir| patterns.iter().flat_map(|pattern| glob::expand(dir, pattern)))
            .next();
        draft.append(
            "this GCC's library lacks some 16-bit float routines",
            builtins.iter().flat_map(|path| ["-Xlinker", path.as_str()]),
        );
    }
    Ok(())
}

/// Returns the words that name the runtime for the linker. A path is preferred, since it leaves no doubt which
/// file is meant. But tools that print the link line and replay it, as libtool does, keep only `-l` flags. So a
/// verbose link gets `-l`, if that finds the same file.
fn name_for_linker(runtime: &Path, facts: &Facts, draft: &Draft) -> Result<Vec<OsString>> {
    let by_path = vec!["-Xlinker".into(), runtime.into()];
    if !draft.has(&["-v", "--verbose", "-###"]) {
        return Ok(by_path);
    }
    let file = runtime.file_name().unwrap_or_default();
    let name = if file == "libamdhip64.so" { "amdhip64".into() } else { args::joined(":", file) };
    let mut mentions = facts.link_mentions(draft)?;
    let found = mentions.search.library(&name, mentions.ends_static);
    Ok(if found.and_then(file_id) == file_id(runtime) { vec![args::joined("-l", name)] } else { by_path })
}
