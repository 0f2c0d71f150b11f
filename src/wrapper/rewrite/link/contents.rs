//! Reads a link's objects and archives for what needs more than a plain link: GPU code, and the intermediate
//! code of LTO.

use std::{
    collections::HashSet,
    ffi::OsStr,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
    rc::Rc,
    time::SystemTime,
};

use object::{Object, ObjectKind, ObjectSection, ObjectSymbol};

use super::{
    mentions::Mentions,
    script::{self, Command},
    search::Search,
};
use crate::{
    error::{Error, Result},
    inspect,
    objfile::{
        bitcode, elf,
        model::{Bundle, Container},
        sections::{self, FATBIN_SYMBOL},
    },
    sys::host::FileId,
    target::Target,
};

#[derive(Default)]
pub struct LinkContents {
    /// The name of the first object that holds only GCC's intermediate code.
    pub gcc_lto: Option<String>,
    /// The name of the first object that is LLVM bitcode.
    pub llvm_lto: Option<String>,
    /// The `-fgpu-rdc` objects whose GPU code has yet to be linked.
    pub unlinked: Vec<GpuObject>,
    /// One entry for each bundle of finished GPU code that a compile or a device link has made.
    pub linked: Vec<GpuObject>,
    /// The results of earlier device links.
    device_links: Vec<DeviceLink>,
    pub has_openmp_code: bool,
    /// The size of the sections that hold GPU code, linked or not.
    pub gpu_code_bytes: u64,
    pub registers_kernels: bool,
    /// Every file that the linker reads, as far as it can be found.
    pub files: Vec<Rc<LinkFile>>,
}

pub struct LinkFile {
    pub path: PathBuf,
    pub id: FileId,
    pub modified: SystemTime,
    /// The file lies in a library directory of the system or of ROCm, so this build has not made it.
    pub is_installed: bool,
}

pub struct GpuObject {
    /// The object's path, or `libx.a(y.o)` for a member of an archive.
    pub name: String,
    pub file: Rc<LinkFile>,
    pub targets: Vec<Target>,
    pub is_unlinked: bool,
    pub is_from_new_driver: bool,
    fatbin_symbol: Option<String>,
}

struct DeviceLink {
    object: GpuObject,
    /// This is false for the object that clang makes of linked GPU code alone, and true for the result of a
    /// partial link (`-r`).
    has_host_code: bool,
}

/// What an ELF object's sections and symbols tell.
#[derive(Default)]
struct ElfSummary {
    has_gpu_sections: bool,
    gpu_code_bytes: u64,
    has_fatbin_section: bool,
    registers_kernels: bool,
    is_slim_gcc_lto: bool,
    needed_fatbin: Option<String>,
    defined_fatbins: Vec<String>,
}

impl GpuObject {
    pub fn is_in_archive(&self) -> bool {
        Path::new(&self.name) != Path::new(&*self.file.path.to_string_lossy())
    }
}

impl LinkContents {
    pub fn read(mentions: &mut Mentions) -> Result<Self> {
        let (mut contents, mut seen) = (Self::default(), HashSet::new());
        let mut pending: Vec<_> =
            mentions.list.iter().rev().map(|it| (it.path.clone(), it.is_static)).collect();
        while let Some((path, is_static)) = pending.pop() {
            // A missing file is left for the linker to report. A pipe is skipped too, since reading it would
            // take its data from the linker.
            let Some(metadata) = path.metadata().ok().filter(|metadata| metadata.is_file()) else { continue };
            let id = (metadata.dev(), metadata.ino());
            if seen.insert(id) {
                let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
                let file = Rc::new(LinkFile {
                    is_installed: mentions.search.is_installed(&path),
                    path,
                    id,
                    modified,
                });
                let commands = contents.add_file(&file).map_err(unreadable)?;
                let named = named_by_script(commands, &file.path, is_static, &mut mentions.search);
                pending.extend(named.into_iter().rev().map(|path| (path, is_static)));
                contents.files.push(file);
            }
        }
        contents.forget_linked_objects();
        Ok(contents)
    }

    /// Records the file's objects. If the file is a linker script, its commands are returned.
    fn add_file(&mut self, file: &Rc<LinkFile>) -> Result<Vec<Command>> {
        let mut commands = Vec::new();
        inspect::visit_objects(&file.path, |name, bytes| {
            let is_text = !bytes.iter().take(4096).any(|&byte| byte == 0);
            if is_text && Path::new(name) == file.path {
                commands = script::commands(bytes);
            }
            self.add_object(name, bytes, file).map_err(|error| error.within(name))
        })?;
        Ok(commands)
    }

    fn add_object(&mut self, name: &str, bytes: &[u8], file: &Rc<LinkFile>) -> Result<()> {
        let is_elf = bytes.starts_with(elf::MAGIC);
        let summary = if is_elf { ElfSummary::of(bytes)? } else { ElfSummary::default() };
        if bytes.starts_with(bitcode::MAGIC) {
            self.llvm_lto.get_or_insert_with(|| name.to_owned());
        }
        if summary.is_slim_gcc_lto {
            self.gcc_lto.get_or_insert_with(|| name.to_owned());
        }
        self.registers_kernels |= summary.registers_kernels;
        self.gpu_code_bytes = self.gpu_code_bytes.saturating_add(summary.gpu_code_bytes);
        let object = |bundle: Option<&Bundle>, fatbin_symbol| GpuObject {
            name: name.to_owned(),
            file: file.clone(),
            targets: bundle.iter().flat_map(|bundle| &bundle.code).map(|code| code.target.clone()).collect(),
            is_unlinked: bundle.is_some_and(|bundle| !bundle.is_linked()),
            is_from_new_driver: bundle.is_some_and(|bundle| bundle.container == Container::OffloadBinary),
            fatbin_symbol,
        };
        let bundles =
            if is_elf && !summary.has_gpu_sections { Vec::new() } else { inspect::bundles_for_link(bytes)? };
        let holds_its_device_link = !summary.defined_fatbins.is_empty() && summary.needed_fatbin.is_none();
        for bundle in &bundles {
            if bundle.is_openmp {
                self.has_openmp_code = true;
            } else if bundle.is_linked() {
                // A project that packs code objects into an object by hand has chosen their targets itself.
                let is_hand_made = is_elf && !summary.registers_kernels && Path::new(name) == file.path;
                self.linked.extend((!is_hand_made).then(|| object(Some(bundle), None)));
            } else if !holds_its_device_link {
                self.unlinked.push(object(Some(bundle), summary.needed_fatbin.clone()));
            }
        }
        // An object that was compiled for gfx000 has the section, but no bundle in it.
        if bundles.is_empty() && summary.has_fatbin_section && summary.registers_kernels {
            self.linked.push(object(None, None));
        }
        let device_link = |symbol| DeviceLink {
            object: object(None, Some(symbol)),
            has_host_code: summary.registers_kernels,
        };
        self.device_links.extend(summary.defined_fatbins.iter().cloned().map(device_link));
        Ok(())
    }

    /// Drops from `unlinked` the objects whose device link is already among the inputs. Such an object still
    /// holds its unlinked code, but must not be linked again.
    fn forget_linked_objects(&mut self) {
        let links = &self.device_links;
        let defined: HashSet<_> =
            links.iter().filter_map(|link| link.object.fatbin_symbol.as_deref()).collect();
        self.unlinked.retain(|object| match object.fatbin_symbol.as_deref() {
            // Before clang 19 every object uses the same symbol, so the name does not tell which device link an
            // object belongs to. Any that has no host code counts, if it is a loose object or in the same
            // archive.
            Some(FATBIN_SYMBOL) => !links.iter().any(|link| {
                !link.has_host_code && (!link.object.is_in_archive() || link.object.file.id == object.file.id)
            }),
            Some(symbol) => !defined.contains(symbol),
            None => true,
        });
        // If the remaining objects have no kernels, they hold only device functions, which nothing is left to
        // call.
        let has_kernels = |object: &GpuObject| object.is_from_new_driver || object.fatbin_symbol.is_some();
        if !links.is_empty() && !self.unlinked.iter().any(has_kernels) {
            self.unlinked.clear();
        }
    }

    pub fn has_device_link(&self) -> bool {
        !self.device_links.is_empty()
    }

    /// Returns the name of an input that holds a device link from a clang before 19, which allows only one in a
    /// program.
    pub fn exclusive_device_link(&self) -> Option<&str> {
        let mut objects = self.device_links.iter().map(|link| &link.object);
        objects
            .find(|object| object.fatbin_symbol.as_deref() == Some(FATBIN_SYMBOL))
            .map(|object| &*object.name)
    }
}

impl ElfSummary {
    fn of(elf: &[u8]) -> Result<Self> {
        let file = object::File::parse(elf).map_err(|error| Error::new(format!("damaged: {error}")))?;
        let mut summary = Self::default();
        if file.kind() != ObjectKind::Relocatable {
            return Ok(summary);
        }
        let mut has_gcc_lto = false;
        for (section, size) in file.sections().filter_map(|it| Some((it.name_bytes().ok()?, it.size()))) {
            has_gcc_lto |= section.starts_with(b".gnu.lto_");
            if sections::holds_gpu_code(section) {
                summary.has_gpu_sections = true;
                summary.gpu_code_bytes = summary.gpu_code_bytes.saturating_add(size);
            }
            summary.has_fatbin_section |= section == sections::FATBIN.as_bytes();
            summary.registers_kernels |= section == sections::FATBIN_SEGMENT.as_bytes();
        }
        if !has_gcc_lto && !summary.has_gpu_sections {
            return Ok(summary);
        }
        for symbol in file.symbols().filter(|symbol| symbol.is_global()) {
            match symbol.name().unwrap_or_default() {
                "__gnu_lto_slim" => summary.is_slim_gcc_lto = true,
                name if !name.starts_with(FATBIN_SYMBOL) => {}
                name if symbol.is_undefined() => summary.needed_fatbin = Some(name.to_owned()),
                name => summary.defined_fatbins.push(name.to_owned()),
            }
        }
        Ok(summary)
    }
}

fn named_by_script(
    commands: Vec<Command>,
    script: &Path,
    is_static: bool,
    search: &mut Search,
) -> Vec<PathBuf> {
    let follow = |command| match command {
        Command::SearchDir(dir) => {
            search.add(dir);
            None
        }
        Command::Input(name) => match name.as_bytes().strip_prefix(b"-l") {
            Some(library) => search.library(OsStr::from_bytes(library), is_static),
            None => search.named_in_script(&name, script),
        },
    };
    commands.into_iter().filter_map(follow).collect()
}

fn unreadable(error: Error) -> Error {
    error.within("cannot tell what GPU code this link has to take").remedy(
        "build that file again; if a newer compiler has made it, upgrade rocwrap, or link with that compiler alone",
    )
}
