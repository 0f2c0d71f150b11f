//! Turns a command into a plan, one small rule at a time. Rules read files but change nothing.

mod amd_options;
mod assertions;
mod base_dir;
mod binary_inputs;
mod code_object;
mod configured_flags;
mod cuid;
mod default_includes;
mod device_link;
mod draft;
mod facts;
mod gcc_flags;
mod host_gcc;
mod host_only;
mod large_fatbin;
mod launcher;
mod leftovers;
pub mod link;
mod lto;
mod mapped_source;
mod markers;
mod openmp;
mod outer_cache;
mod pie;
pub mod precompiled_header;
mod real_paths;
mod rocm_paths;
mod runtime;
mod sanitizers;
mod search_path;
mod selection;
mod settings_dependency;
mod show_inputs;
mod target_flags;
mod targets;

use std::{env::consts::ARCH, os::unix::ffi::OsStrExt};

pub use draft::Draft;
use facts::{Facts, Side};
pub use markers::cmake_architectures;
use once_cell::unsync::OnceCell;
pub use target_flags::is_target_flag;

pub(super) use crate::cmdline::program_name::Driver;
use crate::{
    cmdline::{
        args,
        invocation::{Invocation, TRIPLE},
        plan::Plan,
    },
    context::Context,
    error::{Error, Result},
    sys::host::Host,
    toolchain::discover::GCC_FLAGS,
};

type Rule = (&'static str, fn(&Facts, &mut Draft) -> Result<()>);

/// The rules for a clang command, in the order in which they run. The order matters, because each rule sees what
/// the earlier ones have made of the command. A link's inputs are read only once, in `lto`, so the configured
/// link flags, which may add or remove inputs, come before it. The rules that read the targets come after
/// `targets`. The last three have to see the finished command.
const FOR_CLANG: &[Rule] = &[
    ("markers", markers::apply),
    ("real-paths", real_paths::apply),
    ("binary-inputs", binary_inputs::apply),
    ("openmp", openmp::apply),
    ("gcc-flags", gcc_flags::apply),
    ("amd-options", amd_options::apply),
    ("default-includes", default_includes::apply),
    ("host-only", host_only::apply),
    ("assertions", assertions::apply),
    ("configured-flags", configured_flags::apply_to_link),
    ("lto", lto::apply),
    ("configured-flags", configured_flags::apply_to_compile),
    ("device-link", device_link::apply),
    ("targets", targets::apply),
    ("sanitizers", sanitizers::apply),
    ("leftovers", leftovers::apply),
    ("code-object", code_object::apply),
    ("rocm-paths", rocm_paths::apply),
    ("host-gcc", host_gcc::apply),
    ("pie", pie::apply),
    ("runtime", runtime::apply),
    ("large-fatbin", large_fatbin::apply),
    ("search-path", search_path::apply),
    ("launcher", launcher::apply),
    ("base-dir", base_dir::apply),
    ("mapped-source", mapped_source::apply),
    ("cuid", cuid::apply),
    ("settings-dependency", settings_dependency::apply),
    ("outer-cache", outer_cache::apply),
];

/// The rules for the host compiler, in the same order. GCC understands everything that these add.
const FOR_HOST: &[Rule] = &[
    ("markers", markers::apply),
    ("default-includes", default_includes::apply),
    ("configured-flags", configured_flags::apply_to_link),
    ("configured-flags", configured_flags::apply_to_compile),
    ("search-path", search_path::apply),
    ("launcher", launcher::apply),
    ("outer-cache", outer_cache::apply),
];

/// Returns the plan that runs the chosen clang.
pub fn for_clang(context: &Context, mut draft: Draft, driver: Driver) -> Result<Plan> {
    if may_rewrite(&draft) {
        precompiled_header::include_as_text(&mut draft, false);
    }
    clang_plan(context, draft, driver)
}

/// Returns the plan for a command of hipcc, which has dealt with precompiled headers itself.
pub fn for_hipcc(context: &Context, draft: Draft) -> Result<Plan> {
    clang_plan(context, draft, Driver::Hip)
}

fn clang_plan(context: &Context, mut draft: Draft, driver: Driver) -> Result<Plan> {
    let context = &*context.for_command(&draft.args);
    let clang = context.toolchain()?.clang()?;
    if may_rewrite(&draft) {
        apply(FOR_CLANG, context, &mut draft, driver)?;
    }
    Ok(draft.finish(if driver == Driver::C { clang.c_driver() } else { clang.path.clone() }))
}

/// The rules know only the driver's options, so a `-cc1` command is passed on as it is.
fn may_rewrite(draft: &Draft) -> bool {
    !draft.args.first().is_some_and(|arg| arg.starts_with("-cc1")) && !draft.is_cut_short()
}

/// Returns the plan that runs the host compiler's C driver.
pub fn for_host(context: &Context, mut draft: Draft) -> Result<Plan> {
    let compiler = context.toolchain()?.host_compiler()?;
    apply(FOR_HOST, context, &mut draft, Driver::C)?;
    Ok(draft.finish(compiler.c))
}

fn apply(rules: &[Rule], context: &Context, draft: &mut Draft, driver: Driver) -> Result<()> {
    let toolchain = context.toolchain()?;
    let invocation = Invocation::of(&draft.args);
    let triple = args::last_value(&draft.args, TRIPLE);
    let sysroot =
        args::last_value(&draft.args, &["--sysroot"]).filter(|root| !root.is_empty() && *root != "/");
    let openmp_is_for_amd_gpus = openmp::is_for_amd_gpus(&draft.args);
    let facts = Facts {
        context,
        toolchain,
        clang: toolchain.clang()?,
        driver,
        link: OnceCell::new(),
        default_includes: OnceCell::new(),
        sysroot: sysroot.map(|root| context.host.cwd.join(root)),
        own_target_flags: draft
            .args
            .iter()
            .filter(|arg| target_flags::is_target_flag(arg))
            .cloned()
            .collect(),
        openmp_is_for_amd_gpus,
        compiles_openmp_for_gpus: openmp_is_for_amd_gpus && openmp::can_offload(&draft.args, &invocation),
        names_gcc: args::last_value(&draft.args, GCC_FLAGS).is_some(),
        is_from_toolchain_file: markers::is_from_toolchain_file(&draft.args),
        cmake_architectures: cmake_architectures(&draft.args),
        is_cross: triple.is_some_and(|triple| !triple.as_bytes().starts_with(ARCH.as_bytes())),
        invocation,
    };
    if facts.is_hip() {
        check_platform(&context.host)?;
    }
    if facts.is_cross {
        draft.rule = "cross";
        draft.note("the command is for another processor, so it gets none of this machine's GCC, runtime or defaults");
    }
    for (name, rule) in rules {
        draft.rule = name;
        rule(&facts, draft)?;
    }
    Ok(())
}

/// Fails if HIP's variables ask for NVIDIA's or another vendor's platform, for which rocwrap cannot build.
pub fn check_platform(host: &Host) -> Result<()> {
    for (name, ours) in [
        ("HIP_PLATFORM", ["amd", "hcc"]),
        ("HIP_COMPILER", ["clang", "hcc"]),
        ("HIP_RUNTIME", ["rocclr", "hcc"]),
    ] {
        if let Some(value) =
            host.var(name).filter(|value| !ours.iter().any(|known| value.eq_ignore_ascii_case(known)))
        {
            return Err(Error::new(format!(
                "{name} is {}, and rocwrap builds only for AMD GPUs",
                value.display()
            ))
            .remedy(format!("unset {name}, or use that platform's own hipcc")));
        }
    }
    Ok(())
}
