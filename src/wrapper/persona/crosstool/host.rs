//! Commands that build no GPU code.

use crate::{
    cmdline::{
        args,
        invocation::{Invocation, Mode, is_language_flag},
        plan::Plan,
    },
    context::Context,
    error::Result,
    sys::library_dirs::loader_finds,
    wrapper::rewrite::{self, Draft, Driver},
};

/// XLA's Bazel toolchain passes this GCC flag in every link, and so does the one that rocwrap generates.
const LINK_MARK: &str = "-pass-exit-codes";

const HIP_FLAGS: &[&str] = &[
    "--rocm-path=*",
    "--rocm-device-lib-path=*",
    "--hip-path=*",
    "--offload-compress",
    "-fgpu-*",
    "-fno-gpu-*",
    "-fcuda-*",
];

pub fn plan(mut draft: Draft, invocation: &Invocation, context: &Context) -> Result<Plan> {
    let toolchain = context.toolchain()?;
    let compiler = toolchain.host_compiler()?;
    draft.remove("this command builds no GPU code", |arg| {
        rewrite::is_target_flag(arg) || arg.matches_any(HIP_FLAGS) || is_language_flag(arg, "rocm")
    });
    if invocation.has_sources() {
        select_platform(&mut draft);
    }
    if invocation.mode == Mode::Link {
        link_runtime(&mut draft, context)?;
        if !compiler.is_clang
            && args::last_value(&draft.args, &["-fuse-ld="]).is_some_and(|name| name == "lld")
        {
            let dir = toolchain.lld.as_ref().and_then(|lld| lld.path.parent());
            draft.append("GCC would look for ld.lld on PATH only", dir.map(|dir| format!("-B{dir}")));
        }
    }
    if compiler.is_clang {
        drop_gcc_flags(&mut draft);
    }
    if compiler.cxx == toolchain.clang()?.path {
        rewrite::for_clang(context, draft, Driver::C)
    } else {
        rewrite::for_host(context, draft)
    }
}

/// Defines the platform macros that the command does not mention. HIP's headers need the first from ROCm 6 on,
/// and XLA's own wrapper defines the second.
fn select_platform(draft: &mut Draft) {
    for name in ["__HIP_PLATFORM_AMD__", "__HIP_PLATFORM_HCC__"] {
        let mut macros = draft.args.iter().filter_map(|arg| arg.value_of(&["-D", "-U"]));
        if !macros.any(|given| given.as_encoded_bytes().starts_with(name.as_bytes())) {
            draft.prepend("HIP's headers need this macro under a host compiler", [format!("-D{name}")]);
        }
    }
}

/// Adds the HIP runtime and its companions to a link from Bazel. They are linked `--as-needed`, so a program
/// that calls none of them does not depend on them.
pub fn link_runtime(draft: &mut Draft, context: &Context) -> Result<()> {
    if !draft.has(&[LINK_MARK]) || draft.has(&["-r", "-nostdlib", "-nodefaultlibs"]) {
        return Ok(());
    }
    let toolchain = context.toolchain()?;
    let dir = toolchain.lib_dir()?;
    let mut words = vec!["-Wl,--push-state,--as-needed".to_owned()];
    if !draft.has(&["-static", "-static-pie"]) {
        let hsa = Some(dir.join("libhsa-runtime64.so")).filter(|path| path.exists());
        for library in [toolchain.runtime()?.path.clone()].into_iter().chain(hsa) {
            words.extend(["-Xlinker".into(), library.into_string()]);
        }
        if !loader_finds(dir, &context.host) {
            words.extend(["-Xlinker", "-rpath", "-Xlinker", dir.as_str()].map(String::from));
        }
        words.push(format!("-L{dir}"));
    }
    words.extend(["-lrt", "-lstdc++", "-lm", "-Wl,--pop-state"].map(String::from));
    draft.append(&format!("{LINK_MARK} marks a link that may need the HIP runtime"), words);
    Ok(())
}

pub fn drop_gcc_flags(draft: &mut Draft) {
    draft.remove("Bazel's toolchains pass it for GCC, and clang has no such flag", |arg| {
        arg.is_any(&[LINK_MARK, "-fno-canonical-system-headers"])
    });
}
