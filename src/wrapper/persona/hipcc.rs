//! hipcc: clang++ that takes C++ files for HIP, optimises by default and links the runtime.

mod nvcc_flags;

use std::{
    collections::BTreeSet,
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::Path,
};

use super::{
    Answer,
    hipconfig::{self, COMPILE_DEFAULTS, LINK_DEFAULTS},
};
use crate::{
    cmdline::{
        args::{self, response},
        invocation::{Invocation, LANGUAGE, Language, Mode, OPENMP_TARGETS},
    },
    context::Context,
    error::{Error, Result},
    sys::{host::Host, text},
    wrapper::rewrite::{self, Draft},
};

/// `cmake/hipcc-rules.cmake` puts this macro and then `-x hip` into each C++ compile, so that clangd reads the
/// source as HIP. Both are removed before the compile.
const LANGUAGE_FOR_CLANGD: &str = "-DROCWRAP_LANGUAGE_FOR_CLANGD";

pub fn answer(mut draft: Draft, context: &Context) -> Result<Answer> {
    let host = &context.host;
    rewrite::check_platform(host)?;
    if draft.args.is_empty() {
        return Ok(String::from("hipcc: no arguments, so nothing to do\n").into());
    }
    draft.rule = "hipcc";
    let verbosity = args::last_value(&draft.args, &["--hipcc-verbose"]).or(host.var("HIPCC_VERBOSE"));
    let verbosity: u32 = verbosity.and_then(|number| number.to_str()?.trim().parse().ok()).unwrap_or(0);
    let mut stdout = Vec::new();
    if verbosity & 4 != 0 {
        stdout.extend(line("hipcc-args: ", text::shell_line(args::print(draft.args.clone()))));
    }
    append_from_variables(&mut draft, host)?;
    let context = &*context.for_command(&draft.args);
    let toolchain = context.toolchain()?;
    if verbosity & 2 != 0 {
        stdout.splice(
            ..0,
            hipconfig::paths(context)?
                .into_iter()
                .flat_map(|(name, value)| format!("{name}={value}\n").into_bytes()),
        );
    }
    if draft.has(&["--short-version"]) {
        stdout.extend(line("", hipconfig::version(toolchain.hip()?).into()));
        return Ok(Answer { stdout, plan: None });
    }
    if draft.has(&["--cxxflags", "--ldflags"]) {
        let asked = [("--cxxflags", COMPILE_DEFAULTS), ("--ldflags", LINK_DEFAULTS)]
            .into_iter()
            .filter(|(flag, _)| draft.has(&[flag]));
        stdout.extend(asked.flat_map(|(_, defaults)| defaults.bytes()));
        return Ok(Answer { stdout, plan: None });
    }
    if draft.has(&["--version"]) {
        stdout.extend(line("HIP version: ", hipconfig::version(toolchain.hip()?).into()));
    }
    if !draft.is_cut_short() {
        let forces_inlining =
            args::switch(&draft.args, &["--hipcc-no-func-supp"], &["--hipcc-func-supp"]) == Some(true);
        let cxx_is_hip = host.var("HIP_COMPILE_CXX_AS_HIP").is_none_or(|value| value != "0");
        translate_own_flags(&mut draft);
        nvcc_flags::translate(&mut draft);
        classify_sources(&mut draft, cxx_is_hip);
        // This can turn a header's compile into a HIP command, which the two steps below have to see.
        rewrite::precompiled_header::include_as_text(&mut draft, cxx_is_hip);
        draft.rule = "hipcc";
        keep_targets_from_openmp(&mut draft);
        add_defaults(&mut draft, context, forces_inlining)?;
    }
    if let Some(launcher) = host.var("HIP_CLANG_LAUNCHER") {
        draft.launch_with("HIP_CLANG_LAUNCHER", vec![launcher.into()]);
    }
    let mut plan = rewrite::for_hipcc(context, draft)?;
    if verbosity & 1 != 0 {
        plan = plan.with_unit_id();
        stdout.extend(line("hipcc-cmd: ", plan.shell_line()));
    }
    Ok(Answer { stdout, plan: Some(plan) })
}

fn line(label: &str, text: Vec<u8>) -> Vec<u8> {
    [label.as_bytes(), &text, b"\n"].concat()
}

fn append_from_variables(draft: &mut Draft, host: &Host) -> Result<()> {
    let invocation = Invocation::of(&draft.args);
    let links = invocation.mode == Mode::Link && !draft.has(&["--genco"]);
    for (name, applies) in
        [("HIPCC_COMPILE_FLAGS_APPEND", invocation.has_sources()), ("HIPCC_LINK_FLAGS_APPEND", links)]
    {
        if let Some(flags) = host.var(name).filter(|_| applies) {
            let words = shlex::bytes::split(flags.as_bytes())
                .ok_or_else(|| Error::new(format!("{name} has a quote that is not closed")))?;
            draft.append_again(
                name,
                response::expand(words.into_iter().map(OsString::from_vec).collect(), &host.cwd)?,
            );
        }
    }
    Ok(())
}

fn translate_own_flags(draft: &mut Draft) {
    draft.remove_runs(
        "these flags are only for clangd; hipcc infers the language itself",
        |rest| match rest {
            [marker, next, ..] if marker.is(LANGUAGE_FOR_CLANGD) && next.value_of(LANGUAGE).is_some() => 2,
            _ => rest[0].is(LANGUAGE_FOR_CLANGD).into(),
        },
    );
    draft.replace("clang spells this option of hipcc differently", |arg| {
        let version = arg
            .value_of(&["--amdhsa-code-object-version"])
            .map(|version| args::joined("-mcode-object-version=", version));
        let genco = arg.is("--genco").then(|| "--cuda-device-only".into());
        // Clang would read `-use_fast_math` as `-u se_fast_math`.
        let fast_math = arg.is_any(&["-use_fast_math", "--use_fast_math"]).then(|| "-DHIP_FAST_MATH".into());
        version.or(genco).or(fast_math).map(|flag| vec![flag])
    });
    draft.remove("only hipcc knows this option", |arg| {
        arg.matches_any(&["--hipcc*", "-use-staticlib", "-use-sharedlib"])
    });
}

fn classify_sources(draft: &mut Draft, cxx_is_hip: bool) {
    // hipcc does not take a C++ file for HIP if `-fopenmp-targets=` comes before it.
    let openmp_at =
        draft.args.iter().position(|arg| arg.starts_with("-fopenmp-targets=")).unwrap_or(draft.args.len());
    let after_openmp: BTreeSet<_> =
        draft.args[openmp_at..].iter().filter_map(|arg| arg.input().map(OsString::from)).collect();
    draft.set_languages("hipcc goes by the suffix", |arg, stated| {
        match Path::new(arg.word()).extension()?.as_bytes() {
            _ if stated.is_some() => None,
            b"c" => Some("c"),
            b"cpp" | b"cxx" | b"cc" | b"C" if cxx_is_hip && !after_openmp.contains(arg.word()) => Some("hip"),
            b"cu" | b"cuh" if cxx_is_hip => Some("hip"),
            b"hip" => Some("hip"),
            _ => None,
        }
    });
}

/// Removes the targets from a compile without HIP sources. hipcc means them for HIP only, but beside `-fopenmp`
/// clang would take them as a request to offload C and C++.
fn keep_targets_from_openmp(draft: &mut Draft) {
    let invocation = Invocation::of(&draft.args);
    let is_host_compile = invocation.mode != Mode::Link && !invocation.compiles(Language::Hip);
    if is_host_compile && !draft.has_match(OPENMP_TARGETS) {
        draft.remove("hipcc's targets are for HIP sources only", rewrite::is_target_flag);
    }
}

fn add_defaults(draft: &mut Draft, context: &Context, forces_inlining: bool) -> Result<()> {
    let host = &context.host;
    let invocation = Invocation::of(&draft.args);
    let is_hip = invocation.compiles(Language::Hip);
    let level = draft.args.iter().rev().find(|arg| arg.starts_with("-O")).map(|arg| arg.is("-O0"));
    if invocation.mode == Mode::Link {
        draft.prepend("hipcc always links the HIP runtime", ["--hip-link"]);
        draft.append("HIP_LIB_PATH", host.var("HIP_LIB_PATH").map(|dir| args::joined("-L", dir)));
    }
    if level.is_none()
        && (invocation.mode == Mode::Link
            || is_hip
            || invocation.compiles(Language::C)
            || invocation.compiles(Language::Cxx))
    {
        draft.prepend("hipcc's default", ["-O3"]);
    }
    if !is_hip {
        return Ok(());
    }
    if draft.has(&["-M", "-MM"]) && !invocation.device_only {
        draft.prepend("one list of dependencies, not one for each target", ["--cuda-host-only"]);
    }
    if forces_inlining && level != Some(true) {
        draft.prepend(
            "--hipcc-no-func-supp",
            ["-mllvm", "-amdgpu-early-inline-all=true", "-mllvm", "-amdgpu-function-calls=false"],
        );
    }
    if host.var("HIP_CLANG_HCC_COMPAT_MODE").is_some() {
        draft.prepend("HIP_CLANG_HCC_COMPAT_MODE", ["-D__HIP_HCC_COMPAT_MODE__=1"]);
        // From release 16 on, clang always allows half-precision arguments, and rejects this flag.
        if !context.toolchain()?.clang()?.at_least(16) {
            draft.prepend("HIP_CLANG_HCC_COMPAT_MODE", ["-Xclang", "-fallow-half-arguments-and-returns"]);
        }
    }
    if let Some(include) = host
        .var("HSA_PATH")
        .map(|root| Path::new(root).join("include"))
        .filter(|include| include.join("hsa").exists())
    {
        draft.append("HSA_PATH", [args::joined("-idirafter", include)]);
    }
    Ok(())
}
