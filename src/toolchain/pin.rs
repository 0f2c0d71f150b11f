//! The pin: the file in which a generated toolchain stores its settings and the results of discovery.

use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::{
    config::{Settings, Sources},
    error::{Error, Result},
    sys::{glob, host::Host, text},
    toolchain::{discover::Toolchain, file_list::FileList},
};

pub const FILE_NAME: &str = "rocwrap.pin.json";
/// The directory of a generated root that holds rocwrap and its pin.
pub const DIR_IN_ROOT: &str = "libexec";
const FORMAT: u32 = 1;

/// The size and modification time of each file that an upgrade would replace; `None` for a missing file.
type Fingerprint = BTreeMap<Utf8PathBuf, Option<(u64, i64)>>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pin {
    format: u32,
    /// The settings, or `None` in a root that reads the user's config at each call.
    pub settings: Option<Settings>,
    /// The config files that hold the remote store's password or token. The secret itself is never pinned,
    /// and a build tool may clear the variables by which rocwrap would find those files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credentials: Option<Sources>,
    pub toolchain: Toolchain,
    fingerprint: Fingerprint,
    /// The file that the pin was read from; empty for a new pin.
    #[serde(skip)]
    pub path: String,
}

/// The one field that every format of the pin has.
#[derive(Deserialize)]
struct Header {
    format: u32,
}

impl Pin {
    pub fn new(settings: Option<Settings>, toolchain: &Toolchain) -> Self {
        Self {
            format: FORMAT,
            settings,
            credentials: None,
            toolchain: toolchain.clone(),
            fingerprint: fingerprint(toolchain),
            path: String::new(),
        }
    }

    pub fn set_toolchain(&mut self, toolchain: &Toolchain) {
        (self.toolchain, self.fingerprint) = (toolchain.clone(), fingerprint(toolchain));
    }

    /// Looks for a pin beside the path that rocwrap was called by, and then beside its executable.
    pub fn find(host: &Host) -> Result<Option<Self>> {
        let as_called = (host.argv0.components().count() > 1)
            .then(|| host.cwd.join(&host.argv0))
            .filter(|path| *path != host.exe);
        as_called
            .iter()
            .chain([&host.exe])
            .find_map(|program| Self::read(&program.with_file_name(FILE_NAME)).transpose())
            .transpose()
    }

    /// Prefers the pin of the root in `ROCM_PATH` to this one, if both follow the config.
    ///
    /// A build tree keeps calling the compiler in the root of its first `rocwrap run`. After a change of
    /// compiler, `rocwrap run` makes another root and exports it as `ROCM_PATH`, and the build has to follow
    /// that one.
    pub fn or_successor(self, host: &Host) -> Self {
        let file = host.var("ROCM_PATH").map(|root| file_in_root(root.as_ref()));
        let other = file.filter(|file| !self.has_settings() && file != Path::new(&self.path));
        other.and_then(|file| Self::read(&file).ok()?).filter(|pin| !pin.has_settings()).unwrap_or(self)
    }

    /// Returns the pin of the generated tree that `path` is part of.
    pub fn covering(path: &Utf8Path) -> Option<Self> {
        Self::read(file_covering(path)?.as_std_path()).ok()?
    }

    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(text) = text::read(path)? else { return Ok(None) };
        let why = match serde_json::from_str::<Self>(&text) {
            Ok(pin) if pin.format == FORMAT => {
                return Ok(Some(Self { path: path.display().to_string(), ..pin }));
            }
            parsed => match (serde_json::from_str::<Header>(&text), parsed) {
                (Ok(Header { format: FORMAT }) | Err(_), Err(error)) => format!("it is damaged: {error}"),
                _ => "a later rocwrap wrote it".into(),
            },
        };
        Err(Error::new(format!("cannot use {}: {why}", path.display()))
            .remedy("generate the toolchain again"))
    }

    pub fn has_settings(&self) -> bool {
        self.settings.is_some()
    }

    /// Returns the generated root that the pin lies in. The top of a Bazel repository is not a root, and
    /// gives `None`.
    pub fn root(&self) -> Option<&Utf8Path> {
        Utf8Path::new(&self.path).parent()?.parent().filter(|root| root.join("llvm/bin").exists())
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a pin holds only text and numbers") + "\n"
    }

    /// The files that are checked for an upgrade.
    pub fn files(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        self.fingerprint.keys()
    }

    /// The files whose size or modification time has changed since the pin was made.
    fn changed(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        self.fingerprint.iter().filter(|(path, then)| size_and_time(path) != **then).map(|(path, _)| path)
    }

    /// Returns the pinned toolchain, or an error if any of its files has been upgraded or removed since.
    pub fn current_toolchain(&self) -> Result<Toolchain> {
        match self.changed().next() {
            None => Ok(self.toolchain.clone()),
            Some(path) => Err(Error::new(format!("{path} has changed since {} was generated", self.path))
                .remedy("run the same `rocwrap generate`, `rocwrap env` or `rocwrap run` again, so that the build system sees the change")),
        }
    }
}

pub fn file_in_root(root: &Path) -> PathBuf {
    root.join(DIR_IN_ROOT).join(FILE_NAME)
}

/// Returns the pin file of the generated tree that `path` is part of. A file that the user keeps in a
/// generated directory is not part of the tree.
pub fn file_covering(path: &Utf8Path) -> Option<Utf8PathBuf> {
    path.ancestors().find_map(|root| {
        let file = Some(file_in_root(root.as_ref())).filter(|file| file.exists())?;
        let is_part = root == path || FileList::read(root).ok()?.covers(path.strip_prefix(root).ok()?);
        is_part.then(|| file.canonicalize().ok()?.try_into().ok())?
    })
}

pub fn fingerprint(toolchain: &Toolchain) -> Fingerprint {
    let clang_libraries = |prefix| {
        glob::expand_all(
            prefix,
            &["lib/libclang-cpp.so*", "lib/libLLVM*.so", "lib64/libclang-cpp.so*", "lib64/libLLVM*.so"],
        )
    };
    let clangs = toolchain.clang.iter().chain(&toolchain.host_clang);
    let files = clangs
        .flat_map(|clang| clang_libraries(clang.prefix()).chain([clang.path.clone()]))
        .chain(toolchain.lld.iter().chain(&toolchain.runtime).map(|part| part.path.clone()))
        .chain(
            toolchain
                .bitcode
                .iter()
                .flat_map(|bitcode| [bitcode.dir.join("ocml.bc"), bitcode.dir.join("ockl.bc")]),
        )
        .chain(toolchain.hip.iter().map(|hip| hip.version_file.clone()))
        .chain(toolchain.gcc.iter().flat_map(|gcc| [gcc.driver.clone(), gcc.internal("cc1plus")]).flatten());
    files.map(|path| (size_and_time(&path), path)).map(|(state, path)| (path, state)).collect()
}

fn size_and_time(path: &Utf8Path) -> Option<(u64, i64)> {
    path.metadata().ok().map(|metadata| (metadata.len(), metadata.mtime()))
}
