//! What a link's objects and archives hold that needs more than a plain link.

use std::{
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
};

use object::{Object, ObjectKind, ObjectSection, ObjectSymbol};
use once_cell::unsync::OnceCell;

use super::{Draft, Facts};
use crate::{
    args::{self, response},
    error::Result,
    inspect,
    invocation::Language,
    target::Target,
};

/// Filled when a rule first asks.
#[derive(Default)]
pub struct LinkInputs(OnceCell<Contents>);

#[derive(Default)]
pub struct Contents {
    /// An object that holds only GCC's intermediate code.
    pub gcc_lto: Option<String>,
    /// An object that is LLVM bitcode.
    pub llvm_lto: Option<String>,
    /// Each `-fgpu-rdc` object and its targets.
    pub unlinked: Vec<(String, Vec<Target>)>,
    /// One of those came from the new offload driver.
    pub new_driver: bool,
    /// An earlier step has linked their GPU code.
    pub device_linked: bool,
    pub registers_kernels: bool,
}

impl Facts<'_> {
    pub(super) fn link_contents(&self, draft: &Draft) -> Result<&Contents> {
        self.link.0.get_or_try_init(|| {
            let mut contents = Contents::default();
            if self.is_link() {
                for path in self.link_files(draft)? {
                    // The linker reports a file that is missing or damaged.
                    _ = inspect::visit_objects(&path, |name, bytes| contents.add(name, bytes));
                }
            }
            Ok(contents)
        })
    }

    /// The files named outright, those passed to the linker, and static libraries under `-L`.
    fn link_files(&self, draft: &Draft) -> Result<Vec<PathBuf>> {
        let cwd = &self.context.host.cwd;
        let mut for_linker = Vec::new();
        for arg in &draft.args {
            for_linker.extend(arg.value_of(&["-Xlinker"]).map(OsString::from));
            let list = arg
                .value_of(&["-Wl,"])
                .into_iter()
                .flat_map(|list| list.as_bytes().split(|&byte| byte == b','));
            for_linker.extend(list.map(|word| OsString::from_vec(word.to_vec())));
        }
        let for_linker = args::parse(response::expand(for_linker, cwd)?);
        let all = || draft.args.iter().chain(&for_linker);
        let mut files: Vec<_> = all()
            .filter_map(|arg| arg.input())
            .filter(|path| Language::of_file(path) == Language::Binary)
            .map(|path| cwd.join(path))
            .collect();
        let dirs: Vec<_> = all()
            .filter_map(|arg| arg.value_of(&["-L", "--library-directory"]))
            .map(|dir| cwd.join(dir))
            .collect();
        let mut libraries: Vec<_> =
            all().filter_map(|arg| arg.value_of(&["-l"])).map(|name| name.as_bytes()).collect();
        libraries.sort_unstable();
        libraries.dedup();
        let prefers_static = all().any(|arg| arg.is_any(&["-static", "-Bstatic"]));
        files.extend(
            libraries
                .into_iter()
                .filter_map(|name| dirs.iter().find_map(|dir| library(dir, name, prefers_static))),
        );
        Ok(files)
    }
}

fn library(dir: &Path, name: &[u8], prefers_static: bool) -> Option<PathBuf> {
    let existing =
        |parts: &[&[u8]]| Some(dir.join(OsString::from_vec(parts.concat()))).filter(|path| path.exists());
    match name.strip_prefix(b":") {
        Some(file) => existing(&[file]),
        None if prefers_static => existing(&[b"lib", name, b".a"]),
        None => existing(&[b"lib", name, b".so"]).or_else(|| existing(&[b"lib", name, b".a"])),
    }
}

impl Contents {
    fn add(&mut self, name: &str, bytes: &[u8]) {
        if bytes.starts_with(b"BC\xc0\xde") {
            self.llvm_lto.get_or_insert_with(|| name.to_owned());
        }
        let Some(file) =
            object::File::parse(bytes).ok().filter(|file| file.kind() == ObjectKind::Relocatable)
        else {
            return;
        };
        let (mut gcc_lto, mut fatbin, mut unlinked) = (false, false, false);
        for section in file.sections().filter_map(|section| section.name_bytes().ok()) {
            gcc_lto |= section.starts_with(b".gnu.lto_");
            fatbin |= section == b".hip_fatbin";
            unlinked |= section.starts_with(b"__CLANG_OFFLOAD_BUNDLE__hip") || section == b".llvm.offloading";
            self.new_driver |= section == b".llvm.offloading";
            self.registers_kernels |= section == b".hipFatBinSegment";
        }
        let defines = |prefix: &[u8]| {
            file.symbols().any(|symbol| {
                symbol.is_global()
                    && !symbol.is_undefined()
                    && symbol.name_bytes().is_ok_and(|name| name.starts_with(prefix))
            })
        };
        if gcc_lto && defines(b"__gnu_lto_slim") {
            self.gcc_lto.get_or_insert_with(|| name.to_owned());
        }
        self.device_linked |= fatbin && defines(b"__hip_fatbin");
        if unlinked
            && let Ok(targets) = inspect::unlinked_targets(bytes)
            && !targets.is_empty()
        {
            self.unlinked.push((name.to_owned(), targets));
        }
    }
}
