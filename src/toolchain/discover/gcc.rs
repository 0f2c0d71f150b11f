//! The host GCC, whose C++ library every compile and link uses.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Clang, Flaw, Hint, Hints, Part, Toolchain, Unfit, layout::GCC_HEADERS, program};
use crate::{
    error::Result,
    sys::{
        glob,
        host::{Host, file_id},
        text,
    },
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gcc {
    /// `lib/gcc/TRIPLE/VERSION`, with crtbegin.o.
    pub install_dir: Utf8PathBuf,
    /// The directory of `<vector>`.
    pub headers: Utf8PathBuf,
    /// g++ with its links resolved. A GCC that a flag names may have none.
    pub driver: Option<Utf8PathBuf>,
    /// Clang's own config file names this GCC, so no flag has to.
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
    fn at(install_dir: &Utf8Path, origin: &str) -> Result<Self, Unfit> {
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

    /// Clang 15 cannot parse the headers of GCC 16; newer pairs that far apart are taken to fail too.
    pub fn is_too_new_for(&self, clang: &Clang) -> bool {
        !clang.at_least(self.major())
    }

    pub(super) fn drivers(&self) -> Option<HostCompiler> {
        let cxx = self.driver.clone()?;
        let c = cxx.with_file_name(cxx.file_name()?.replace("g++", "gcc").replace("c++", "gcc"));
        Some(HostCompiler { c: c.canonicalize_utf8().ok()?, cxx, is_clang: false })
    }

    fn find_driver(&self, host: &Host) -> Option<Utf8PathBuf> {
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
fn installs(prefix: &Utf8Path) -> Vec<Utf8PathBuf> {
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

/// The install directory of a resolved driver, from its name and place.
fn install_of(driver: &Utf8Path) -> Option<Utf8PathBuf> {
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
            // The plain name belongs to the newest GCC that has no driver of its own.
            None => file_id(bin.join(format!("g++-{}", major_of(dir))))
                .is_none_or(|own| Some(own) == file_id(driver)),
        })
}

fn from_driver(path: &Utf8Path, origin: &str, host: &Host) -> Result<Gcc, Unfit> {
    let driver = program::resolve(path, host)?;
    let gcc = Gcc::at(&install_of(&driver).ok_or("no lib/gcc directory belongs to it")?, origin)?;
    gcc.internal("cc1plus").ok_or("it has no cc1plus")?;
    Ok(Gcc { driver: Some(driver), ..gcc })
}

/// A name is searched for on PATH and in /usr/bin; `gcc-14` stands for `g++-14`.
fn programs(name: &str, host: &Host) -> impl Iterator<Item = Utf8PathBuf> {
    let name = Utf8Path::new(name);
    let file = name.file_name().unwrap_or_default().replace("gcc", "g++");
    let file = if file.contains("++") { file } else { file.replace("clang", "clang++") };
    let is_path = name.as_str().contains('/');
    let last = if is_path {
        host.absolute(name.with_file_name(&file)).ok()
    } else {
        Some(host.system_path("/usr/bin").join(&file))
    };
    host.on_path(file)
        .take(if is_path { 0 } else { usize::MAX })
        .chain(last.into_iter().filter(|path| path.exists()))
}

impl Toolchain {
    pub(super) fn find_gcc(&mut self, hints: &Hints, host: &Host) -> Result<()> {
        if let Some(hint) = &hints.host_compiler {
            self.take_host_compiler(hint, host)?;
        }
        if self.gcc.is_some() {
            return Ok(());
        }
        if let Some(hint) = &hints.gcc {
            self.gcc = self.gcc_within(&hint.path, &hint.origin, host);
            return self
                .gcc()
                .map(drop)
                .map_err(|error| error.within(format!("{} names {}", hint.origin, hint.path)));
        }
        if let Some((flag, file)) = self.clang.as_ref().and_then(Clang::configured_gcc)
            && let Some(Ok(dir)) = flag.value_of(super::GCC_FLAGS).map(|dir| host.absolute(dir))
            && let Some(gcc) = self.gcc_within(&dir, file.as_str(), host)
        {
            self.gcc = Some(Gcc { chosen_by_clang: true, ..gcc });
            return Ok(());
        }
        let cxx = host.var("CXX").and_then(|value| {
            value.to_str()?.split(' ').find(|word| word.contains("g++") && !word.contains("clang"))
        });
        for (name, origin) in cxx.map(|name| (name, "CXX")).into_iter().chain([("g++", "g++ on PATH")]) {
            self.gcc =
                programs(name, host).find_map(|path| self.suitable(&path, from_driver(&path, origin, host)));
            if self.gcc.is_some() {
                return Ok(());
            }
        }
        self.gcc = self.gcc_within(&host.system_path("/usr"), "the newest complete GCC", host);
        Ok(())
    }

    /// The user's choice stands even if it looks too new.
    fn take_host_compiler(&mut self, hint: &Hint, host: &Host) -> Result<()> {
        let mut why = Unfit::from("there is no such program");
        for path in programs(hint.path.as_str(), host) {
            let taken = if path.file_name().is_some_and(|name| name.contains("clang")) {
                Clang::at(&path, &hint.origin, host).map(|clang| self.host_clang = Some(clang))
            } else {
                from_driver(&path, &hint.origin, host).map(|gcc| self.gcc = Some(gcc))
            };
            match taken {
                Ok(()) => return Ok(()),
                Err(reason) => why = reason,
            }
        }
        Err(hint.wrong(why))
    }

    /// The best GCC under a prefix, or the one in an install directory.
    fn gcc_within(&mut self, dir: &Utf8Path, origin: &str, host: &Host) -> Option<Gcc> {
        let dirs = if dir.join("crtbegin.o").exists() { vec![dir.to_owned()] } else { installs(dir) };
        if dirs.is_empty() {
            self.reject(Part::Gcc, dir, "it has no lib/gcc/TRIPLE/VERSION/crtbegin.o");
        }
        let mut usable: Vec<_> =
            dirs.iter().filter_map(|dir| self.suitable(dir, Gcc::at(dir, origin))).collect();
        for gcc in &mut usable {
            gcc.driver = gcc.internal("cc1plus").and_then(|_| gcc.find_driver(host));
        }
        usable.into_iter().min_by_key(|gcc| gcc.driver.is_none())
    }

    fn suitable(&mut self, path: &Utf8Path, found: Result<Gcc, Unfit>) -> Option<Gcc> {
        let why = match (found, &self.clang) {
            (Ok(gcc), Some(clang)) if gcc.is_too_new_for(clang) => {
                Flaw::TooNew.because(format!("GCC {} is too new for {}", gcc.version(), clang.path))
            }
            (Ok(gcc), _) => return Some(gcc),
            (Err(why), _) => why,
        };
        self.reject(Part::Gcc, path, why);
        None
    }
}
