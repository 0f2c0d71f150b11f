//! The facts that the rules share about one command.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use once_cell::unsync::OnceCell;

use super::{
    Draft, Driver,
    link::{LinkContents, Mentions},
};
use crate::{
    cmdline::{
        args::Arg,
        invocation::{Invocation, Language, Mode},
    },
    context::Context,
    error::Result,
    sys::{host::FileId, paths},
    target::Item,
    toolchain::discover::{Clang, Toolchain},
    wrapper::probe::Probe,
};

/// What the rules know about a command. It describes the command as it was before any rule ran, except for the
/// two cells, which are filled on first use.
pub struct Facts<'a> {
    pub context: &'a Context,
    pub toolchain: &'a Toolchain,
    pub clang: &'a Clang,
    pub driver: Driver,
    pub invocation: Invocation,
    pub link: OnceCell<LinkContents>,
    pub default_includes: OnceCell<Vec<FileId>>,
    /// The command builds for another processor, to which the host's paths do not apply.
    pub is_cross: bool,
    /// Where the system's headers and libraries are, if not under `/`.
    pub sysroot: Option<PathBuf>,
    /// The flags with which the caller names targets.
    pub own_target_flags: Vec<Arg>,
    /// The caller chooses a GCC with `--gcc-install-dir` or `--gcc-toolchain`.
    pub names_gcc: bool,
    /// The caller's flags ask for OpenMP offloading, and to AMD GPUs alone.
    pub openmp_is_for_amd_gpus: bool,
    /// Those flags also apply to a source of this command.
    pub compiles_openmp_for_gpus: bool,
    /// The command comes from a CMake build that uses rocwrap's toolchain file.
    pub is_from_toolchain_file: bool,
    /// CMake's `HIP_ARCHITECTURES`, if the command comes from its HIP language.
    pub cmake_architectures: Option<Vec<Item>>,
}

#[derive(Clone, Copy)]
pub enum Side {
    Host,
    Device,
}

impl Facts<'_> {
    /// Whether a HIP source is compiled.
    pub fn is_hip(&self) -> bool {
        self.invocation.compiles(Language::Hip)
    }

    /// Whether a source is compiled for AMD GPUs, as HIP or through OpenMP.
    pub fn compiles_gpu_code(&self) -> bool {
        self.is_hip() || self.compiles_openmp_for_gpus
    }

    /// Returns the words that give `flag` to one side of a compile with GPU code, or none if that side does not
    /// run.
    pub fn for_side(&self, side: Side, flag: OsString) -> Vec<OsString> {
        match side {
            Side::Host if !self.invocation.device_only => vec!["-Xarch_host".into(), flag],
            Side::Device if !self.invocation.host_only => vec!["-Xarch_device".into(), flag],
            _ => Vec::new(),
        }
    }

    /// Whether the command is a query such as `-print-file-name=`, whose answer depends on where the parts are.
    pub fn asks_for_paths(&self, draft: &Draft) -> bool {
        self.invocation.mode == Mode::Query && draft.has_match(&["-print-*", "--print-*"])
    }

    pub fn is_link(&self) -> bool {
        self.invocation.mode == Mode::Link
    }

    /// Returns what the link's inputs hold, which is nothing for a command that does not link. The inputs are
    /// read on the first call only, so later edits to `draft` are not seen.
    pub fn link_contents(&self, draft: &Draft) -> Result<&LinkContents> {
        self.link.get_or_try_init(|| match self.is_link() {
            true => LinkContents::read(&mut self.link_mentions(draft)?),
            false => Ok(LinkContents::default()),
        })
    }

    /// Finds the files that the command names for the linker, as it stands now.
    pub fn link_mentions(&self, draft: &Draft) -> Result<Mentions> {
        Mentions::of(&draft.args, self.sysroot.as_deref(), self.toolchain, &self.context.host)
    }

    pub fn probe(&self) -> Option<Probe> {
        Probe::of(&self.invocation, &self.context.host)
    }

    /// Moves a system path such as `/usr/include` under the command's sysroot, if it has one.
    pub fn in_sysroot(&self, path: impl AsRef<Path>) -> PathBuf {
        paths::under(self.sysroot.as_deref().unwrap_or("/".as_ref()), path)
    }
}
