//! A snapshot of the process's environment, working directory and name. Other code reads variables from here, so
//! that tests can supply their own.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Host {
    pub env: BTreeMap<OsString, OsString>,
    pub cwd: PathBuf,
    /// The name that rocwrap was called by, links unresolved.
    pub argv0: PathBuf,
    /// rocwrap's own file.
    pub exe: PathBuf,
}

impl Host {
    pub fn current(argv0: PathBuf) -> Result<Self> {
        Ok(Self {
            env: env::vars_os().collect(),
            cwd: env::current_dir().map_err(|error| Error::io("read", "the working directory", error))?,
            exe: env::current_exe().map_err(|error| Error::io("read", "/proc/self/exe", error))?,
            argv0,
        })
    }

    /// A variable's value. An empty one counts as unset.
    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.env.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// Like `var`, but a value that is not UTF-8 is an error.
    pub fn text(&self, name: &str) -> Result<Option<&str>> {
        self.var(name)
            .map(|value| value.to_str().ok_or_else(|| Error::new(format!("{name} is not valid UTF-8"))))
            .transpose()
    }

    /// Returns where a fixed path such as `/opt/rocm` lies. `ROCWRAP_SYSTEM_ROOT` is put before every such path,
    /// so that a system unpacked in a directory can be examined.
    pub fn system_path(&self, path: &str) -> Utf8PathBuf {
        match self.var("ROCWRAP_SYSTEM_ROOT").and_then(OsStr::to_str) {
            Some(root) => Utf8Path::new(root).join(path.trim_start_matches('/')),
            None => path.into(),
        }
    }

    /// Like `system_path`, but falls back to this machine's own path. An unpacked system may lack a directory such
    /// as /proc or /dev/shm.
    pub fn system_path_or_own(&self, path: &str) -> Utf8PathBuf {
        Some(self.system_path(path)).filter(|path| path.exists()).unwrap_or_else(|| path.into())
    }

    /// Makes `path` absolute, so that it can be stored or compared. Links and `..` are not resolved.
    pub fn absolute(&self, path: impl AsRef<Path>) -> Result<Utf8PathBuf> {
        Utf8PathBuf::from_path_buf(self.cwd.join(path).components().collect())
            .map_err(|path| Error::new(format!("the path {} is not valid UTF-8", path.display())))
    }

    /// An XDG base directory: the variable's value if it is absolute, else `under_home` in HOME.
    pub fn user_dir(&self, variable: &str, under_home: &str) -> Option<Utf8PathBuf> {
        let dir = |name| self.var(name)?.to_str().map(Utf8Path::new).filter(|path| path.is_absolute());
        dir(variable).map(Utf8Path::to_owned).or_else(|| Some(dir("HOME")?.join(under_home)))
    }

    /// Every program of this name on PATH, in order.
    pub fn on_path(&self, name: impl AsRef<OsStr>) -> impl Iterator<Item = Utf8PathBuf> {
        which::which_in_all(name, self.var("PATH"), &self.cwd)
            .into_iter()
            .flatten()
            .filter_map(|path| path.try_into().ok())
    }
}

/// A file's device and inode numbers.
pub type FileId = (u64, u64);

/// Returns an ID that is equal for all paths to one file or directory, or `None` if there is no such file.
pub fn file_id(path: impl AsRef<Path>) -> Option<FileId> {
    path.as_ref().metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Whether `dir`, or else its nearest existing ancestor, is a writable directory that this user owns. Under
/// sudo, HOME can belong to another user, who could not remove what root leaves there.
pub fn is_mine_to_make(dir: &Path) -> bool {
    use nix::unistd::{AccessFlags, eaccess, geteuid};

    let nearest = dir.ancestors().find_map(|dir| Some((dir, dir.metadata().ok()?)));
    nearest.is_some_and(|(dir, metadata)| {
        metadata.is_dir() && metadata.uid() == geteuid().as_raw() && eaccess(dir, AccessFlags::W_OK).is_ok()
    })
}
