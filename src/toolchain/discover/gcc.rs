//! The host GCC, whose C++ library every compile and link uses.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Clang, Flaw, Rejection, layout::GCC_HEADERS, program};
use crate::sys::{
    glob,
    host::{Host, file_id},
    text,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gcc {
    /// `lib/gcc/TRIPLE/VERSION`, with crtbegin.o.
    pub install_dir: Utf8PathBuf,
    /// The directory of `<vector>`.
    pub headers: Utf8PathBuf,
    /// The path of g++, with links resolved. A GCC that a flag names by its directory may have no driver.
    pub driver: Option<Utf8PathBuf>,
    /// This is true if clang's own config file names this GCC, so that rocwrap need not add a flag.
    pub chosen_by_clang: bool,
    #[serde(skip)]
    pub origin: String,
}

#[derive(Clone, Debug)]
pub struct HostCompiler {
    pub c: Utf8PathBuf,
    pub cxx: Utf8PathBuf,
    pub is_clang: bool,
}

impl Gcc {
    pub(super) fn at(install_dir: &Utf8Path, origin: &str) -> Result<Self, Rejection> {
        let install_dir = install_dir.canonicalize_utf8().map_err(|error| error.to_string())?;
        let mut gcc = Self {
            install_dir,
            headers: Utf8PathBuf::new(),
            driver: None,
            chosen_by_clang: false,
            origin: origin.to_owned(),
        };
        let patterns = GCC_HEADERS
            .iter()
            .map(|pattern| pattern.replace("{version}", gcc.version()).replace("{triple}", gcc.triple()));
        let headers = patterns
            .flat_map(|pattern| glob::expand(&gcc.install_dir, &pattern))
            .find(|dir| dir.join("cmath").exists());
        gcc.headers = headers.ok_or_else(|| Flaw::NoCxxHeaders.because("it has no C++ headers"))?;
        Ok(gcc)
    }

    /// The newest GCC under a prefix that has C++ headers which this clang can read.
    pub fn newest_usable_in(prefix: &Utf8Path, clang: &Clang) -> Option<Self> {
        let mut complete =
            installs(prefix).into_iter().filter_map(|dir| Self::at(&dir, prefix.as_str()).ok());
        complete.find(|gcc| !gcc.is_too_new_for(clang))
    }

    pub fn version(&self) -> &str {
        self.install_dir.file_name().unwrap_or_default()
    }

    pub fn major(&self) -> u32 {
        major_of(&self.install_dir)
    }

    pub fn triple(&self) -> &str {
        self.install_dir.parent().and_then(Utf8Path::file_name).unwrap_or_default()
    }

    fn prefix(&self) -> &Utf8Path {
        self.install_dir.ancestors().nth(4).unwrap_or(&self.install_dir)
    }

    /// One of GCC's internal files, such as cc1plus.
    pub fn internal(&self, name: &str) -> Option<Utf8PathBuf> {
        let libexec = self.prefix().join("libexec/gcc").join(self.triple()).join(self.version());
        [self.install_dir.join(name), libexec.join(name)].into_iter().find(|path| path.exists())
    }

    /// The C++ library's include path, in order.
    pub fn include_dirs(&self) -> Vec<Utf8PathBuf> {
        let multiarch = self.prefix().join("include").join(self.triple()).join("c++").join(self.version());
        [self.headers.clone(), self.headers.join(self.triple()), multiarch, self.headers.join("backward")]
            .into_iter()
            .filter(|dir| dir.exists())
            .collect()
    }

    /// A GCC counts as too new if its major version is above clang's. Clang 15 is known to fail on the headers
    /// of GCC 16, and the rule is extended from that.
    pub fn is_too_new_for(&self, clang: &Clang) -> bool {
        !clang.at_least(self.major())
    }

    pub(super) fn drivers(&self) -> Option<HostCompiler> {
        let cxx = self.driver.clone()?;
        let c = cxx.with_file_name(cxx.file_name()?.replace("g++", "gcc").replace("c++", "gcc"));
        Some(HostCompiler { c: c.canonicalize_utf8().ok()?, cxx, is_clang: false })
    }

    pub(super) fn find_driver(&self, host: &Host) -> Option<Utf8PathBuf> {
        let (triple, version, major) = (self.triple(), self.version(), self.major());
        let names = [
            format!("{triple}/gcc-bin/{version}/{triple}-g++"),
            format!("bin/g++-{major}"),
            format!("bin/{triple}-g++"),
            "bin/g++".into(),
        ];
        let mut drivers =
            names.iter().filter_map(|name| program::resolve(&self.prefix().join(name), host).ok());
        drivers.find(|driver| install_of(driver).is_some_and(|dir| dir == self.install_dir))
    }
}

fn major_of(install_dir: &Utf8Path) -> u32 {
    text::numbers(install_dir.file_name().unwrap_or_default()).first().copied().unwrap_or(0)
}

/// The GCCs for this machine's processor under a prefix, newest first.
pub(super) fn installs(prefix: &Utf8Path) -> Vec<Utf8PathBuf> {
    let found = ["lib", "lib64"]
        .iter()
        .flat_map(|lib| glob::expand(prefix, &format!("{lib}/gcc/{{arch}}-*/*/crtbegin.o")));
    let mut dirs: Vec<_> = found
        .filter_map(|file| Some(file.parent()?.to_owned()))
        .filter(|dir| !dir.as_str().contains("mingw"))
        .collect();
    dirs.sort_by_key(|dir| std::cmp::Reverse(major_of(dir)));
    dirs
}

/// Finds the install directory of a driver from the driver's name and place. Its links must be resolved.
pub(super) fn install_of(driver: &Utf8Path) -> Option<Utf8PathBuf> {
    let bin = driver.parent()?;
    if bin.parent()?.ends_with("gcc-bin") {
        return installs(bin.ancestors().nth(3)?).into_iter().find(|dir| dir.file_name() == bin.file_name());
    }
    let (triple, suffix) = driver.file_name()?.rsplit_once("++")?;
    let triple = triple.trim_end_matches(['g', 'c']).trim_end_matches('-');
    let named_major = text::numbers(suffix).first().copied();
    installs(bin.parent()?)
        .into_iter()
        .filter(|dir| triple.is_empty() || dir.parent().is_some_and(|dir| dir.ends_with(triple)))
        .find(|dir| match named_major {
            Some(major) => major == major_of(dir),
            // A driver without a version in its name belongs to the newest GCC whose `g++-N` is absent or is the
            // same file.
            None => file_id(bin.join(format!("g++-{}", major_of(dir))))
                .is_none_or(|own| Some(own) == file_id(driver)),
        })
}
