//! A call under a compiler's or a query tool's name, from arguments to exec.

mod budget;
mod cache_in_front;
mod ccache_handover;
mod compile;
pub mod persona;
mod probe;
pub(crate) mod rewrite;
mod uncached;

use std::{ffi::OsString, process::ExitCode};

use crate::{
    cmdline::run,
    context::Context,
    error::{Error, Result},
    sys::stderr,
};
use persona::Persona;

pub(crate) fn run(persona: &Persona, words: Vec<OsString>, context: &Context) -> Result<ExitCode> {
    if *persona == Persona::Rocwrap && words == ["--version"] {
        return version(persona, words, context);
    }
    ccache_handover::check(persona, &words, context)?;
    let answer = persona.answer_with_pending_id(words, context)?;
    if !answer.stdout.is_empty() {
        run::print(answer.stdout)?;
    }
    let Some(plan) = answer.plan else { return Ok(ExitCode::SUCCESS) };
    plan.notices.iter().for_each(stderr::say);
    if *persona == Persona::ScanDeps {
        return run::finish(&plan);
    }
    compile::run(plan, &context.config, &context.host)
}

/// Prints clang's version and then rocwrap's. Clang's comes first, because build systems parse it. If there is
/// no clang, only rocwrap's line is printed.
fn version(persona: &Persona, words: Vec<OsString>, context: &Context) -> Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    if context.toolchain()?.clang.is_some()
        && let Some(plan) = persona.answer(words, context)?.plan
    {
        code = run::end_like(
            run::command(&plan)?.status().map_err(|error| Error::io("run", &plan.program, error))?,
        );
    }
    run::print(concat!("rocwrap ", env!("CARGO_PKG_VERSION"), "\n"))?;
    Ok(code)
}
