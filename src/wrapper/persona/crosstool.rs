//! Bazel's compiler: HIP goes to clang and the rest to the host compiler. It follows the
//! conventions of the wrapper that XLA ships.

mod dependencies;
mod host;
mod xla_kernel;

use crate::{
    cmdline::{
        args,
        invocation::{Invocation, LANGUAGE, Language, Mode},
        plan::Plan,
    },
    context::Context,
    error::Result,
    wrapper::rewrite::{self, Draft, Driver},
};

pub fn plan(mut draft: Draft, context: &Context) -> Result<Plan> {
    let mut context = context.for_command(&draft.args);
    draft.rule = "crosstool";
    draft.remove("only XLA's own wrapper reads it", |arg| arg.is_any(&["", "--rocm_log"]));
    if draft.is_cut_short() {
        return Ok(draft.finish(context.toolchain()?.host_compiler()?.c));
    }
    if args::last_value(&draft.args, LANGUAGE).is_some_and(|language| language == "rocm") {
        xla_kernel::apply(&mut draft);
        context.to_mut().config.replace_unless_told_otherwise();
    }
    let context = &*context;
    let invocation = Invocation::of(&draft.args);
    let links_gpu_code = invocation.mode == Mode::Link && (invocation.rdc || draft.has(&["--hip-link"]));
    if !invocation.compiles(Language::Hip) && !links_gpu_code {
        return host::plan(draft, &invocation, context);
    }
    if invocation.mode == Mode::Link {
        host::link_runtime(&mut draft, context)?;
    }
    host::drop_gcc_flags(&mut draft);
    draft.stdout = dependencies::apply(&mut draft, &invocation);
    rewrite::for_clang(context, draft, Driver::Hip)
}
