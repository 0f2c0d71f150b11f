//! The directories in which a server's faults can be remembered from one compile to the next.

use std::{fs::DirBuilder, os::unix::fs::DirBuilderExt, path::PathBuf};

use camino::Utf8Path;

use crate::{
    config::CacheSettings,
    sys::{
        dir::{self, Access, Dir},
        host::{Host, is_mine_to_make},
    },
};

const TEMPORARY_PREFIX: &str = "rocwrap-state-";

pub enum LogDir {
    Cache {
        path: PathBuf,
        read_only: bool,
    },
    /// rocwrap's directory below `XDG_STATE_HOME`.
    Home(PathBuf),
    /// A directory with a random name below this one, which is recognised by its owner and mode.
    Temporary(PathBuf),
}

impl LogDir {
    /// The cache comes first, since a build's sandbox may let it write nowhere else that lasts.
    pub fn candidates(settings: &CacheSettings, host: &Host) -> Vec<Self> {
        let cache =
            settings.dir.as_ref().map(|dir| Self::Cache { path: dir.into(), read_only: settings.read_only });
        let state = host.user_dir("XDG_STATE_HOME", ".local/state").map(|dir| dir.join("rocwrap"));
        let is_in_cache = |dir: &Utf8Path| settings.dir.as_ref().is_some_and(|top| dir.starts_with(top));
        let fallback = match state.filter(|dir| !is_in_cache(dir) && is_mine_to_make(dir.as_ref())) {
            Some(dir) => Self::Home(dir.into()),
            None => Self::Temporary(host.var("TMPDIR").unwrap_or("/tmp".as_ref()).into()),
        };
        cache.into_iter().chain([fallback]).collect()
    }

    pub fn open(&self) -> Option<Dir> {
        match self {
            Self::Cache { path, .. } | Self::Home(path) => Dir::open(path).ok(),
            Self::Temporary(path) => {
                let parent = Dir::open(path).ok()?;
                let names = parent.names().filter(|name| name.starts_with(TEMPORARY_PREFIX));
                let candidates = names.filter_map(|name| {
                    let dir = parent.subdir(&name).ok()?;
                    dir.is_private().then_some((name, dir))
                });
                // Processes that each made a directory at the same moment then agree on one.
                candidates.min_by(|one, other| one.0.cmp(&other.0)).map(|(_, dir)| dir)
            }
        }
    }

    /// Opens the directory for writing, and makes it if need be.
    pub fn create(&self) -> Option<Dir> {
        if let Self::Cache { read_only: true, .. } = self {
            return None;
        }
        self.open().or_else(|| {
            match self {
                Self::Cache { path, .. } => DirBuilder::new().recursive(true).create(path).ok()?,
                Self::Home(path) => DirBuilder::new().recursive(true).mode(dir::PRIVATE).create(path).ok()?,
                Self::Temporary(path) => {
                    let name = dir::random_name(TEMPORARY_PREFIX).ok()?;
                    Dir::open(path).ok()?.ensure_subdir(&name, Access::Exactly(dir::PRIVATE)).ok()?;
                }
            }
            self.open()
        })
    }
}
