//! What a link's objects and archives hold that needs more than a plain link.

use std::{
    collections::HashSet,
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
    /// The files that hold those.
    pub unlinked_files: Vec<LinkFile>,
    /// One of those came from the new offload driver.
    pub new_driver: bool,
    /// An earlier step has linked their GPU code.
    pub device_linked: bool,
    pub registers_kernels: bool,
}

pub struct LinkFile {
    pub path: PathBuf,
    pub is_archive: bool,
    /// Named through `-Wl,` or `-Xlinker`, so that clang does not see it.
    pub is_hidden: bool,
}

impl Facts<'_> {
    pub(super) fn link_contents(&self, draft: &Draft) -> Result<&Contents> {
        self.link.0.get_or_try_init(|| {
            let mut contents = Contents::default();
            if self.is_link() {
                for file in self.link_files(draft)? {
                    let before = contents.unlinked.len();
                    // The linker reports a file that is missing or damaged.
                    _ = inspect::visit_objects(&file.path, |name, bytes| contents.add(name, bytes));
                    if let Some((name, _)) = contents.unlinked.get(before) {
                        let is_archive = Path::new(name) != file.path;
                        contents.unlinked_files.push(LinkFile { is_archive, ..file });
                    }
                }
            }
            Ok(contents)
        })
    }

    /// The files named outright, those passed to the linker, and static libraries under `-L`.
    fn link_files(&self, draft: &Draft) -> Result<Vec<LinkFile>> {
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
        let dirs: Vec<_> = all()
            .filter_map(|arg| arg.value_of(&["-L", "--library-directory"]))
            .map(|dir| cwd.join(dir))
            .collect();
        let prefers_static = all().any(|arg| arg.is_any(&["-static", "-Bstatic"]));
        let mut seen = HashSet::new();
        let mut files = Vec::new();
        for (index, arg) in all().enumerate().filter(|(_, arg)| seen.insert(arg.as_one_word())) {
            let path = match (arg.input(), arg.value_of(&["-l"])) {
                (Some(path), _) if Language::of_file(path) == Language::Binary => Some(cwd.join(path)),
                (_, Some(name)) => dirs.iter().find_map(|dir| library(dir, name.as_bytes(), prefers_static)),
                _ => None,
            };
            files.extend(path.map(|path| LinkFile {
                path,
                is_archive: false,
                is_hidden: index >= draft.args.len(),
            }));
        }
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
