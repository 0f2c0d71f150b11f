//! A program with its loader and its libraries, so that it runs on any Linux.

use std::path::Path;

use camino::Utf8Path;

use super::{blob::Blob, tree::Tree};
use crate::jobs::{Compile, libraries};

pub struct Tool {
    name: String,
    /// The loader's name. A static program has no loader.
    loader: Option<String>,
    /// The program, the loader and the libraries, by their names.
    files: Vec<(String, Blob)>,
}

impl Tool {
    pub fn of(program: &Path, compile: &Compile) -> Option<Self> {
        let name = |path: &Path| Some(path.file_name()?.to_str()?.to_owned());
        let paths = libraries(program, compile).ok()?.into_iter().chain([program.to_owned()]);
        let read =
            |path: std::path::PathBuf| name(&path).zip(Blob::of_installed_file(&path, compile.host).ok());
        let files: Vec<_> = paths.map(read).collect::<Option<_>>()?;
        let loader = files
            .iter()
            .map(|(name, _)| name)
            .find(|name| name.starts_with("ld-") || name.starts_with("ld64."));
        Some(Self { name: name(program)?, loader: loader.cloned(), files })
    }

    /// Puts the files into `dir` of the working directory, and returns the words that start the program there.
    pub fn install(&self, working_dir: &mut Tree, dir: &Utf8Path) -> Option<Vec<String>> {
        self.files
            .iter()
            .try_for_each(|(name, blob)| working_dir.add_file(dir.join(name), blob.clone(), true))?;
        let loader = self
            .loader
            .iter()
            .flat_map(|name| [dir.join(name).into(), "--library-path".into(), dir.to_string()]);
        Some(loader.chain([dir.join(&self.name).into()]).collect())
    }
}
