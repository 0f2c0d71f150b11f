//! Finds a library where the linker would.

use std::{
    collections::{HashMap, HashSet},
    env,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crate::{
    cmdline::args::{self, Arg},
    sys::{
        host::{FileId, Host, file_id},
        library_dirs::{self, is_system_dir, multiarch},
        paths,
    },
    toolchain::discover::Toolchain,
};

pub struct Search {
    cwd: PathBuf,
    sysroot: PathBuf,
    dirs: Vec<PathBuf>,
    /// The directories of the system and of ROCm, where no build puts its own libraries.
    installed: HashSet<FileId>,
    /// The first `listed` directories have been read, and `holders` says which of them hold each name. So a
    /// directory is read once, however many libraries are looked for.
    listed: usize,
    holders: HashMap<OsString, Vec<usize>>,
    seen: HashSet<FileId>,
}

impl Search {
    /// `passed_on` are the directories that reach the linker through `-Wl,` or `-Xlinker`.
    pub fn new(
        args: &[Arg],
        passed_on: &[OsString],
        sysroot: Option<&Path>,
        toolchain: &Toolchain,
        host: &Host,
    ) -> Self {
        let sysroot = sysroot.unwrap_or("/".as_ref());
        let of_system = |dirs: &[&str]| -> Vec<PathBuf> {
            dirs.iter().map(|dir| paths::under(sysroot, multiarch(dir))).collect()
        };
        let (system, local) = (of_system(library_dirs::SYSTEM), of_system(library_dirs::LOCAL));
        let rocm = toolchain.lib_dir().ok().filter(|dir| !is_system_dir(dir, host)).map(PathBuf::from);
        let gcc = toolchain.gcc.as_ref().map(|gcc| PathBuf::from(&gcc.install_dir));
        let mut search = Self {
            cwd: host.cwd.clone(),
            sysroot: sysroot.to_owned(),
            dirs: Vec::new(),
            installed: system.iter().chain(&local).chain(&rocm).chain(&gcc).filter_map(file_id).collect(),
            listed: 0,
            holders: HashMap::new(),
            seen: HashSet::new(),
        };
        args.iter()
            .filter_map(|arg| arg.value_of(&["-L", "--library-directory"]))
            .for_each(|dir| search.add(dir));
        rocm.into_iter().chain(gcc).chain(system).for_each(|dir| search.add(dir));
        host.var("LIBRARY_PATH").into_iter().flat_map(env::split_paths).for_each(|dir| search.add(dir));
        passed_on.iter().for_each(|dir| search.add(dir));
        local.into_iter().for_each(|dir| search.add(dir));
        search
    }

    /// Adds a directory after all others.
    pub fn add(&mut self, dir: impl AsRef<OsStr>) {
        let dir = self.resolve(dir.as_ref());
        if file_id(&dir).is_some_and(|id| self.seen.insert(id)) {
            self.dirs.push(dir);
        }
    }

    /// Makes a path absolute. A leading `=` or `$SYSROOT` stands for the sysroot.
    fn resolve(&self, path: &OsStr) -> PathBuf {
        match [&b"="[..], b"$SYSROOT"].iter().find_map(|sign| path.as_bytes().strip_prefix(*sign)) {
            Some(rest) => paths::under(&self.sysroot, OsStr::from_bytes(rest)),
            None => self.cwd.join(path),
        }
    }

    /// The file that `-lNAME` stands for.
    pub fn library(&mut self, name: &OsStr, is_static: bool) -> Option<PathBuf> {
        if let Some(file) = name.as_bytes().strip_prefix(b":") {
            return self.first_of(&[OsStr::from_bytes(file).to_owned()]);
        }
        let files = [".so", ".a"].map(|suffix| {
            let mut file = args::joined("lib", name);
            file.push(suffix);
            file
        });
        self.first_of(&files[usize::from(is_static)..])
    }

    /// The file that a linker script means by `name`.
    pub fn named_in_script(&mut self, name: &OsStr, script: &Path) -> Option<PathBuf> {
        let path = Path::new(name);
        let is_in_sysroot = path.is_absolute() && script.starts_with(&self.sysroot);
        let first = if is_in_sysroot {
            paths::under(&self.sysroot, path)
        } else {
            script.with_file_name("").join(name)
        };
        [first, self.resolve(name)]
            .into_iter()
            .find(|path| path.exists())
            .or_else(|| self.first_of(&[name.into()]))
    }

    pub fn is_installed(&self, file: &Path) -> bool {
        file.parent().and_then(file_id).is_some_and(|dir| self.installed.contains(&dir))
    }

    /// Finds the first of `names` in the search path. The earliest directory wins, and within it the earliest
    /// name.
    fn first_of(&mut self, names: &[OsString]) -> Option<PathBuf> {
        if names[0].as_bytes().contains(&b'/') {
            return self
                .dirs
                .iter()
                .flat_map(|dir| names.iter().map(|name| dir.join(name)))
                .find(|path| path.is_file());
        }
        loop {
            let holder = |name| {
                let mut places =
                    self.holders.get(name)?.iter().map(|&index| (index, self.dirs[index].join(name)));
                places.find(|(_, path)| path.is_file())
            };
            if let Some((_, path)) = names.iter().filter_map(holder).min_by_key(|(index, _)| *index) {
                return Some(path);
            }
            for entry in self.dirs.get(self.listed)?.read_dir().into_iter().flatten().flatten() {
                self.holders.entry(entry.file_name()).or_default().push(self.listed);
            }
            self.listed += 1;
        }
    }
}
