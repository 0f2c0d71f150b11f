//! clang-scan-deps, which CMake runs on each C++20 source. It reads the compile command itself and never starts
//! the compiler, so it is handed the command as rocwrap would rewrite it.

use std::{ffi::OsString, path::Path};

use super::Answer;
pub use crate::cmdline::program_name::SCAN_DEPS_NAME as NAME;
use crate::{
    cmdline::{
        args::{self, response},
        invocation,
        plan::Plan,
        program_name::Persona,
    },
    context::Context,
    error::{Error, Result},
    sys::host::{Host, file_id},
    wrapper::rewrite,
};

/// Rewrites the compile command, as a call of rocwrap under the compiler's name would.
type Rewriter = fn(&Persona, Vec<OsString>, &Context) -> Result<Answer>;

pub fn plan(mut words: Vec<OsString>, context: &Context, rewriter: Rewriter) -> Result<Plan> {
    let clang = context.toolchain()?.clang()?;
    let scanner = clang.tool(NAME).ok_or_else(|| {
        Error::new(format!("there is no {NAME} in {}", clang.bin_dir()))
            .remedy("install it, or give CMake -DCMAKE_CXX_SCAN_FOR_MODULES=OFF")
    })?;
    let compiler_at = words.iter().position(|word| word == "--").map(|dashes| dashes + 1);
    let mut plan = Plan::default();
    if let Some(at) =
        compiler_at.filter(|&at| words.get(at).is_some_and(|it| is_rocwrap(it.as_ref(), &context.host)))
    {
        let mut command = words.split_off(at);
        let compiler = command.remove(0);
        plan = rewritten(Persona::of(compiler.as_ref()), command, context, rewriter)?;
        words.push(plan.program.clone().into());
        words.append(&mut plan.args);
    }
    // The plan's notices are dropped, because the compile that follows prints the same ones.
    Ok(Plan { program: scanner.into(), args: words, env: plan.env, changes: plan.changes, ..Plan::default() })
}

fn rewritten(
    mut persona: Persona,
    words: Vec<OsString>,
    context: &Context,
    rewriter: Rewriter,
) -> Result<Plan> {
    let mut args = args::parse(response::expand(words, &context.host.cwd)?);
    // CMake appends `-x c++` to the command, so a HIP source is scanned as C++. The scan then has no use for
    // targets, but still needs ROCm's headers.
    if invocation::states_language(&args, "hip") {
        args.retain(|arg| !rewrite::is_target_flag(arg));
        persona = if persona == Persona::Hipcc { persona } else { Persona::Rocwrap };
    }
    let mut words = args::print(args);
    words.insert(0, "-Wno-unused-command-line-argument".into());
    rewriter(&persona, words, context)?
        .plan
        .ok_or_else(|| Error::new(format!("{NAME} was not given a compile command")))
}

fn is_rocwrap(compiler: &Path, host: &Host) -> bool {
    host.on_path(compiler)
        .next()
        .and_then(|path| path.canonicalize_utf8().ok())
        .is_some_and(|real| real.ends_with("rocwrap") || file_id(&real) == file_id(&host.exe))
}
