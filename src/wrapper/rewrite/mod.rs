//! Turns a command into a plan, one small rule at a time. Rules read files but change nothing.

mod amd_options;
mod assertions;
mod binary_inputs;
mod code_object;
mod configured_flags;
mod cuid;
mod default_includes;
mod device_link;
mod draft;
mod gcc_flags;
mod host_gcc;
mod host_only;
mod large_fatbin;
mod launcher;
mod leftovers;
mod link;
mod lto;
mod markers;
mod openmp;
mod outer_cache;
mod pie;
pub mod precompiled_header;
mod probe;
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

use std::{
    env::consts::ARCH,
    ffi::OsString,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

pub use draft::Draft;
pub use markers::cmake_architectures;
use once_cell::unsync::OnceCell;
use probe::Probe;
pub use runtime::loader_finds;
pub use target_flags::is_one as is_target_flag;

use crate::{
    cmdline::{
        args,
        invocation::{Invocation, Language, Mode, TRIPLE},
        plan::Plan,
    },
    context::Context,
    error::{Error, Result},
    sys::host::{FileId, Host},
    target::Item,
    toolchain::discover::{Clang, GCC_FLAGS, Toolchain},
};

/// Which kind of clang the caller takes rocwrap for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    C,
    Cxx,
    /// `rocwrap` or `hipcc`: clang++, in a build whose other compiler may be GCC.
    Hip,
}

/// What the rules know about a command. It is gathered before any of them runs.
pub struct Facts<'a> {
    pub context: &'a Context,
    pub toolchain: &'a Toolchain,
    pub clang: &'a Clang,
    pub driver: Driver,
    pub invocation: Invocation,
    link: OnceCell<link::Contents>,
    default_includes: OnceCell<Vec<FileId>>,
    /// The command builds for another processor, to which the host's paths do not apply.
    is_cross: bool,
    /// Where the system's headers and libraries are, if not under `/`.
    sysroot: Option<PathBuf>,
    /// The flags with which the caller names targets.
    own_target_flags: Vec<args::Arg>,
    names_gcc: bool,
    compiles_openmp_for_gpus: bool,
    is_from_toolchain_file: bool,
    cmake_architectures: Option<Vec<Item>>,
}

#[derive(Clone, Copy)]
enum Side {
    Host,
    Device,
}

type Rule = (&'static str, fn(&Facts, &mut Draft) -> Result<()>);

/// The order matters: each rule sees what the earlier ones have made of the command. A link's inputs are
/// read once, so the rules that add or remove any come before `lto`, and the last three have to see the
/// whole command.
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
    ("cuid", cuid::apply),
    ("settings-dependency", settings_dependency::apply),
    ("outer-cache", outer_cache::apply),
];

/// The rules whose additions GCC understands too.
const FOR_HOST: &[Rule] = &[
    ("markers", markers::apply),
    ("default-includes", default_includes::apply),
    ("configured-flags", configured_flags::apply_to_link),
    ("configured-flags", configured_flags::apply_to_compile),
    ("search-path", search_path::apply),
    ("launcher", launcher::apply),
    ("outer-cache", outer_cache::apply),
];

/// The plan that runs the chosen clang.
pub fn for_clang(context: &Context, mut draft: Draft, driver: Driver) -> Result<Plan> {
    let context = &*context.for_command(&draft.args);
    let clang = context.toolchain()?.clang()?;
    let is_internal = draft.args.first().is_some_and(|arg| arg.starts_with("-cc1"));
    if !is_internal && !draft.is_cut_short() {
        precompiled_header::include_as_text(&mut draft, false);
        apply(FOR_CLANG, context, &mut draft, driver)?;
    }
    Ok(draft.finish(if driver == Driver::C { clang.c_driver() } else { clang.path.clone() }))
}

/// The plan that runs the host compiler.
pub fn for_host(context: &Context, mut draft: Draft, driver: Driver) -> Result<Plan> {
    let compiler = context.toolchain()?.host_compiler()?;
    apply(FOR_HOST, context, &mut draft, driver)?;
    Ok(draft.finish(if driver == Driver::C { compiler.c } else { compiler.cxx }))
}

fn apply(rules: &[Rule], context: &Context, draft: &mut Draft, driver: Driver) -> Result<()> {
    let toolchain = context.toolchain()?;
    let invocation = Invocation::of(&draft.args);
    let triple = args::last_value(&draft.args, TRIPLE);
    let sysroot =
        args::last_value(&draft.args, &["--sysroot"]).filter(|root| !root.is_empty() && *root != "/");
    let facts = Facts {
        context,
        toolchain,
        clang: toolchain.clang()?,
        driver,
        link: OnceCell::new(),
        default_includes: OnceCell::new(),
        sysroot: sysroot.map(|root| context.host.cwd.join(root)),
        own_target_flags: draft.args.iter().filter(|arg| target_flags::is_one(arg)).cloned().collect(),
        compiles_openmp_for_gpus: openmp::compiles_gpu_code(&draft.args, &invocation),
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

/// Refuses to stand in for HIP on NVIDIA's or another vendor's GPUs.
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

impl Facts<'_> {
    /// Whether a HIP source is compiled.
    pub fn is_hip(&self) -> bool {
        self.invocation.compiles(Language::Hip)
    }

    /// Whether a source is compiled for AMD GPUs, as HIP or through OpenMP.
    fn compiles_gpu_code(&self) -> bool {
        self.is_hip() || self.compiles_openmp_for_gpus
    }

    /// A flag for one side of a compile with GPU code, or nothing if that side does not run.
    fn for_side(&self, side: Side, flag: OsString) -> Vec<OsString> {
        match side {
            Side::Host if !self.invocation.device_only => vec!["-Xarch_host".into(), flag],
            Side::Device if !self.invocation.host_only => vec!["-Xarch_device".into(), flag],
            _ => Vec::new(),
        }
    }

    /// A query such as `-print-file-name=`, whose answer depends on where the parts are.
    fn asks_for_paths(&self, draft: &Draft) -> bool {
        self.invocation.mode == Mode::Query && draft.has_match(&["-print-*", "--print-*"])
    }

    fn is_link(&self) -> bool {
        self.invocation.mode == Mode::Link
    }

    /// Empty for a command that does not link.
    fn link_contents(&self, draft: &Draft) -> Result<&link::Contents> {
        self.link.get_or_try_init(|| match self.is_link() {
            true => link::Contents::read(&mut link::Mentions::of(self, &draft.args)?),
            false => Ok(link::Contents::default()),
        })
    }

    fn probe(&self) -> Option<Probe> {
        Probe::of(&self.invocation, &self.context.host)
    }

    /// A path of the system that the command builds for.
    fn in_sysroot(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        self.sysroot
            .as_ref()
            .map_or(path.to_owned(), |root| root.join(path.strip_prefix("/").unwrap_or(path)))
    }
}
