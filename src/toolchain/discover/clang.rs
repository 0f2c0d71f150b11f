//! Describes a clang from its files, without running it.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{
    Rejection,
    layout::{CLANG_CONFIGS, RESOURCE},
    program,
};
use crate::{
    cmdline::args,
    sys::{glob, host::Host, text},
};

/// rocwrap needs `--start-no-unused-arguments`, which came with this release.
const OLDEST: u32 = 14;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clang {
    /// The C++ driver, in the directory where clang really lies.
    pub path: Utf8PathBuf,
    /// The major version can be unknown for a wrapper script, such as Nix's.
    pub major: Option<u32>,
    pub resource_dir: Option<Utf8PathBuf>,
    #[serde(skip)]
    pub origin: String,
}

impl Clang {
    /// Examines the clang that `path` leads to, or says why it cannot be used.
    pub fn at(path: &Utf8Path, origin: &str, host: &Host) -> Result<Self, Rejection> {
        let real = program::resolve(path, host)?;
        let dir = real.parent().unwrap_or(&real);
        let first_number = |name: Option<&str>| text::numbers(name?).first().copied();
        // One directory may hold the resources of several versions, so the version is first taken from the
        // program's name or from a directory such as Gentoo's `llvm/21`.
        let slot = dir.parent().filter(|slot| slot.parent().is_some_and(|slots| slots.ends_with("llvm")));
        let named_major = first_number(real.file_name().and_then(|name| name.strip_prefix("clang")))
            .or_else(|| slot?.file_name()?.parse().ok());
        let resource_dir = glob::expand_all(dir, RESOURCE).find(|resource| {
            let other_version =
                named_major.zip(first_number(resource.file_name())).is_some_and(|(named, its)| named != its);
            !other_version && resource.join("include").exists()
        });
        // Nix's `resource-root` is a link to a directory with the version in its name.
        let linked_major = |dir: &Utf8Path| first_number(dir.canonicalize_utf8().ok()?.file_name());
        let major = named_major.or_else(|| {
            resource_dir
                .as_deref()
                .and_then(|dir| first_number(dir.file_name()).or_else(|| linked_major(dir)))
        });
        if let Some(major @ ..OLDEST) = major {
            return Err(format!("it is clang {major}, and rocwrap needs {OLDEST} or later").into());
        }
        // Clang picks its driver mode and its config file by the name that it is called by, so the path has to
        // keep the name `clang++` although that is a link.
        let beside = dir.join("clang++");
        let is_same = path == beside || beside.canonicalize_utf8().is_ok_and(|other| other == real);
        Ok(Self {
            path: if is_same { beside } else { path.to_owned() },
            major,
            resource_dir,
            origin: origin.to_owned(),
        })
    }

    pub fn bin_dir(&self) -> &Utf8Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The directory above `bin`.
    pub fn prefix(&self) -> &Utf8Path {
        self.bin_dir().parent().unwrap_or(&self.path)
    }

    pub fn c_driver(&self) -> Utf8PathBuf {
        self.path.with_file_name(self.path.file_name().unwrap_or_default().replace("clang++", "clang"))
    }

    /// An LLVM tool beside clang.
    pub fn tool(&self, name: &str) -> Option<Utf8PathBuf> {
        Some(self.bin_dir().join(name)).filter(|path| path.exists())
    }

    /// Whether this is release `major` or later. An unknown version counts as the newest.
    pub fn at_least(&self, major: u32) -> bool {
        self.major.is_none_or(|own| own >= major)
    }

    /// Returns the flag that chooses a GCC in one of clang's own config files, with that file. Gentoo and Spack
    /// write such files.
    pub fn configured_gcc(&self) -> Option<(args::Arg, Utf8PathBuf)> {
        glob::expand_all(self.bin_dir(), CLANG_CONFIGS).find_map(|file| {
            let text = fs::read_to_string(&file).ok()?;
            let words = text
                .lines()
                .filter(|line| !line.trim_start().starts_with('#'))
                .flat_map(|line| args::response::split(line.as_bytes()));
            Some((
                args::parse(words).into_iter().rfind(|arg| arg.value_of(super::GCC_FLAGS).is_some())?,
                file,
            ))
        })
    }
}
