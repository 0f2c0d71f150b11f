//! Links the chosen install's HIP runtime. Clang would look in `ROOT/lib` only, and after /usr.

use std::env::consts::ARCH;

use camino::Utf8Path;

use super::{Draft, Driver, Facts};
use crate::{
    error::Result,
    glob,
    host::{Host, file_id},
    text,
};

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if facts.is_link() && draft.has(&["-r"]) && !facts.is_cross {
        draft.prepend_optional("a partial link takes no shared library", ["-no-hip-rt"]);
    }
    if !facts.is_link()
        || facts.is_cross
        || draft.has(&["-r", "-nostdlib", "-static", "-no-hip-rt", "--emit-static-lib"])
    {
        return Ok(());
    }
    let host = &facts.context.host;
    let needs_runtime =
        facts.is_hip() || draft.has(&["--hip-link"]) || facts.link_contents(draft)?.registers_kernels;
    if !needs_runtime && (facts.driver != Driver::Hip || facts.toolchain.runtime.is_none()) {
        return Ok(());
    }
    let dir = facts.toolchain.lib_dir()?;
    if !is_system_dir(dir, host) {
        draft.append("-l finds the chosen install's libraries", [format!("-L{dir}")]);
    }
    if !needs_runtime {
        return Ok(());
    }
    draft.prepend_optional("the runtime is linked by its path instead", ["-no-hip-rt"]);
    draft.append("the chosen install's runtime", ["-Xlinker", facts.toolchain.runtime()?.path.as_str()]);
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

fn is_system_dir(dir: &Utf8Path, host: &Host) -> bool {
    ["/usr/lib", "/usr/lib64", &format!("/usr/lib/{ARCH}-linux-gnu")]
        .iter()
        .any(|system| file_id(host.system_path(system)) == file_id(dir))
}

/// Whether a program finds libraries in `dir` without an rpath.
pub fn loader_finds(dir: &Utf8Path, host: &Host) -> bool {
    let etc = host.system_path("/etc");
    let mut configs = glob::expand_all(&etc, &["ld.so.conf", "ld.so.conf.d/*.conf"])
        .filter_map(|file| text::read(file).ok()?);
    is_system_dir(dir, host)
        || configs.any(|config| {
            config
                .lines()
                .any(|line| line.starts_with('/') && file_id(host.system_path(line.trim())) == file_id(dir))
        })
}
