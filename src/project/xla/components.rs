//! The ROCm components of `toolchains/xla.toml`, and stand-ins for those that are not installed.

use std::{
    fs::{self, File},
    io::Read,
};

use camino::{Utf8Path, Utf8PathBuf};

use super::checkout::Checkout;
use crate::{
    error::{Error, Result},
    generate::Tree,
    sys::glob,
    toolchain::discover::Toolchain,
};

pub struct Row {
    pub name: &'static str,
    header: &'static str,
    macros: &'static [&'static str],
    library: &'static str,
    optional: bool,
}

#[allow(clippy::needless_update, reason = "a generated row may set every field")]
static COMPONENTS: &[Row] = table!("xla.component");

/// Returns the components that XLA's configure step demands and this ROCm lacks. Without a checkout, a
/// component counts as demanded if any version of XLA demands it.
pub fn missing(toolchain: &Toolchain, checkout: Option<&Checkout>) -> Result<Vec<&'static Row>> {
    let (include, lib) = (toolchain.hip()?.include_dir(), toolchain.lib_dir()?);
    let is_missing = |row: &&Row| {
        let (wants_header, wants_library) = match checkout {
            Some(checkout) => (checkout.demands_header(row.header), checkout.demands_library(row.library)),
            None => (!row.macros.is_empty(), !row.optional),
        };
        wants_header && !include.join(row.header).exists()
            || wants_library && row.library_file().is_some_and(|file| !lib.join(file).exists())
    };
    Ok(COMPONENTS.iter().filter(is_missing).collect())
}

/// Returns a digest that changes when ROCm or one of its components is installed, removed or upgraded.
pub fn digest(toolchain: &Toolchain, stand_ins: bool) -> Result<String> {
    let (hip, lib) = (toolchain.hip()?, toolchain.lib_dir()?);
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("{} {:?} {:?} {stand_ins}", hip.root, hip.version, hip.rocm_version()).as_bytes());
    let headers = COMPONENTS
        .iter()
        .map(|row| row.header)
        .chain(["rocprim/rocprim_version.hpp", "hipcub/hipcub_version.hpp"]);
    for header in headers {
        hasher.update(blake3::hash(&fs::read(hip.include_dir().join(header)).unwrap_or_default()).as_bytes());
    }
    for file in COMPONENTS.iter().filter_map(Row::library_file) {
        hasher.update(format!("{:?}", lib.join(file).canonicalize_utf8().ok()).as_bytes());
    }
    Ok(hasher.finalize().to_hex()[..8].to_owned())
}

impl Row {
    const BLANK: Self = Self { name: "", header: "", macros: &[], library: "", optional: false };

    fn library_file(&self) -> Option<String> {
        (!self.library.is_empty()).then(|| format!("lib{}.so", self.library))
    }

    /// Adds whichever is missing of the component's library and header. The library is empty, and the header
    /// holds only version macros and an `#error`.
    pub fn add_stand_in(&self, tree: &mut Tree, root: &Utf8Path, toolchain: &Toolchain) -> Result<()> {
        if let Some(path) =
            self.library_file().map(|file| root.join("lib").join(file)).filter(|path| !tree.has(path))
        {
            tree.file(path, empty_library(&toolchain.runtime()?.path)?);
        }
        let (real, linked) = (toolchain.hip()?.include_dir(), root.join("include"));
        if real.join(self.header).exists() {
            return Ok(());
        }
        // The header's directory may be a link into the install, because another package has files there, as
        // roctx has in roctracer's. That link becomes one link for each file, so that the stand-in can be
        // added beside them.
        let mut dir = Utf8PathBuf::new();
        for part in Utf8Path::new(self.header).parent().into_iter().flatten() {
            dir.push(part);
            tree.remove(linked.join(&dir));
            for file in glob::expand(&real.join(&dir), "*") {
                tree.link(linked.join(&dir).join(file.file_name().unwrap_or_default()), &file);
            }
        }
        let versions: String = self.macros.iter().map(|name| format!("#define {name} 0\n")).collect();
        let error = format!("#error \"{} is not installed; this header is rocwrap's stand-in\"\n", self.name);
        tree.file(linked.join(self.header), error + &versions);
        Ok(())
    }
}

/// Returns a library with no code. It is a static archive because, unlike a shared library, that leaves no
/// trace in what is linked with it. XLA's configure step needs readelf to print something for it, so it holds
/// one object without sections, whose ELF header is copied from `model`.
fn empty_library(model: &Utf8Path) -> Result<Vec<u8>> {
    const RELOCATABLE: u16 = 1;
    let mut object = [0; 64];
    File::open(model)
        .and_then(|mut file| file.read_exact(&mut object[..24]))
        .map_err(|error| Error::io("read", model, error))?;
    object[16..18].copy_from_slice(&RELOCATABLE.to_ne_bytes());
    let member = |name: &str, content: &[u8]| {
        [format!("{name:<16}{0:<12}{0:<6}{0:<6}{1:<8}{2:<10}`\n", 0, 644, content.len()).as_bytes(), content]
            .concat()
    };
    let no_symbols = member("/", &[0; 4]);
    Ok([&b"!<arch>\n"[..], &no_symbols, &member("empty.o/", &object)].concat())
}
