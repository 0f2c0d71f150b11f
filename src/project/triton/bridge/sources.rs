//! Reads the files of a Triton checkout that a bridge may edit.

use std::{collections::BTreeMap, fs};

use camino::{Utf8Path, Utf8PathBuf};
use walkdir::{DirEntry, WalkDir};

use crate::{
    error::{Error, Result},
    objfile::stamps::{checksum, checksum_text},
    toolchain::file_list,
};

/// The text of a checkout's source files, by their paths relative to the checkout.
pub struct Sources(pub(super) BTreeMap<Utf8PathBuf, Source>);

pub(super) struct Source {
    pub original: String,
    pub edited: Option<String>,
    /// The MD5 of the checkout's file, in hexadecimal.
    pub checksum: String,
}

impl Sources {
    pub fn read(checkout: &Utf8Path) -> Result<Self> {
        let read = |path: Utf8PathBuf| {
            let file = checkout.join(&path);
            let bytes = fs::read(&file).map_err(|error| Error::io("read", &file, error))?;
            let (original, checksum) =
                (String::from_utf8_lossy(&bytes).into_owned(), checksum_text(&checksum(&bytes)));
            Ok((path, Source { original, edited: None, checksum }))
        };
        source_paths(checkout)?.into_iter().map(read).collect::<Result<_>>().map(Self)
    }
}

impl Source {
    pub fn text(&self) -> &str {
        self.edited.as_ref().unwrap_or(&self.original)
    }
}

/// The checkout's C++, TableGen and CMake files, as relative paths.
fn source_paths(checkout: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    let relative =
        |entry: &DirEntry| Some(Utf8Path::from_path(entry.path())?.strip_prefix(checkout).ok()?.to_owned());
    let is_wanted = |entry: &DirEntry| match relative(entry) {
        Some(path) if entry.path().is_dir() => entry.depth() == 0 || holds_sources(&path, checkout),
        Some(path) => {
            path.ends_with("CMakeLists.txt")
                || matches!(path.extension(), Some("cpp" | "cc" | "h" | "hpp" | "td"))
        }
        None => false,
    };
    let mut sources = Vec::new();
    for entry in WalkDir::new(checkout).into_iter().filter_entry(is_wanted) {
        let entry = entry.map_err(|error| Error::io("read", checkout, error.into()))?;
        sources.extend(relative(&entry).filter(|_| entry.path().is_file()));
    }
    Ok(sources)
}

fn holds_sources(dir: &Utf8Path, checkout: &Utf8Path) -> bool {
    let top = dir.iter().next().unwrap_or_default();
    // The build writes files for the wheel into the Python packages, and pip collects them from the checkout.
    // So these directories must stay single links in the shadow tree.
    let is_package = dir == "python/triton" || top == "third_party" && dir.ends_with("backend");
    let is_output = ["CMakeCache.txt", "pyvenv.cfg", file_list::FILE_NAME]
        .iter()
        .any(|sign| checkout.join(dir).join(sign).exists());
    ["bin", "examples", "include", "lib", "python", "test", "third_party", "unittest"].contains(&top)
        && !is_package
        && !is_output
}
