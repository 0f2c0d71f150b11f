//! Chooses the host GCC among those that the user, clang's config files and PATH lead to.

use camino::{Utf8Path, Utf8PathBuf};

use super::{
    Clang, Flaw, Gcc, Hint, Hints, Part, Rejection, Toolchain,
    gcc::{install_of, installs},
    program,
};
use crate::{error::Result, sys::host::Host};

fn from_driver(path: &Utf8Path, origin: &str, host: &Host) -> Result<Gcc, Rejection> {
    let driver = program::resolve(path, host)?;
    let gcc = Gcc::at(&install_of(&driver).ok_or("no lib/gcc directory belongs to it")?, origin)?;
    gcc.internal("cc1plus").ok_or("it has no cc1plus")?;
    Ok(Gcc { driver: Some(driver), ..gcc })
}

/// Lists the C++ drivers that `name` may mean. A bare name is searched for on PATH and in /usr/bin, and a C
/// driver's name such as `gcc-14` means `g++-14`.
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

    /// Takes the compiler that `toolchain.host_compiler` names, even if it looks too new for clang.
    fn take_host_compiler(&mut self, hint: &Hint, host: &Host) -> Result<()> {
        let mut why = Rejection::from("there is no such program");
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

    /// Chooses among the usable GCCs under a prefix: the newest that has a driver, else the newest. `dir` may
    /// also be one GCC's install directory.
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

    fn suitable(&mut self, path: &Utf8Path, found: Result<Gcc, Rejection>) -> Option<Gcc> {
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
