//! Reads the files and directory trees that the user named.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::file;
use crate::{
    error::Error,
    objfile::model::{Contents, FileType},
    sys::{host::file_id, workers::Workers},
};

/// The GPU code that was found in those files and trees.
#[derive(Default)]
pub struct Inventory {
    /// Each file that was named, and each file with GPU code in a tree.
    pub files: Vec<Found>,
    /// The trees without any GPU code.
    pub empty_trees: Vec<PathBuf>,
    pub errors: Vec<(PathBuf, Error)>,
}

pub struct Found {
    pub path: PathBuf,
    /// The directory that the user named, if the file was found by walking one.
    pub tree: Option<PathBuf>,
    pub contents: Contents,
}

impl Found {
    /// Whether the file is one of a set that has a file for each target, as Tensile's kernels are.
    pub fn is_per_target(&self) -> bool {
        match (self.contents.kind, self.contents.targets().as_slice()) {
            (FileType::CodeObject | FileType::Kpack | FileType::Aks2, _) => true,
            (FileType::Bundle, [first, rest @ ..]) => {
                let names_processor =
                    |part: &std::ffi::OsStr| part.to_string_lossy().contains(&first.processor);
                rest.iter().all(|target| target.processor == first.processor)
                    && self.path.iter().rev().take(2).any(names_processor)
            }
            _ => false,
        }
    }
}

impl Inventory {
    pub fn of(paths: &[PathBuf]) -> Self {
        let mut inventory = Self::default();
        let mut work = Vec::new();
        for path in paths {
            if path.is_dir() {
                work.extend(inventory.walk(path).into_iter().map(|file| (file, Some(path))));
            } else {
                work.push((path.clone(), None));
            }
        }
        let results = Workers::on_all_cores().map(&work, |(path, _)| file::read(path));
        for ((path, tree), result) in work.into_iter().zip(results) {
            match result {
                Ok(Some(contents)) if tree.is_none() || contents.has_gpu_code() => {
                    inventory.files.push(Found { path, tree: tree.cloned(), contents });
                }
                Ok(None) if tree.is_none() => {
                    inventory.errors.push((path.clone(), file::unknown_format(&path)))
                }
                Ok(_) => {}
                Err(error) => inventory.errors.push((path, error)),
            }
        }
        let with_code: HashSet<_> = inventory.files.iter().filter_map(|file| file.tree.as_ref()).collect();
        inventory.empty_trees =
            paths.iter().filter(|it| it.is_dir() && !with_code.contains(it)).cloned().collect();
        inventory
    }

    /// Lists each file below `tree` once. Links to files are followed, and links to directories are not.
    fn walk(&mut self, tree: &Path) -> Vec<PathBuf> {
        let mut entries = Vec::new();
        for entry in WalkDir::new(tree) {
            match entry {
                Ok(entry) if !entry.file_type().is_dir() => {
                    entries.push((entry.path_is_symlink(), entry.into_path()))
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(tree).to_owned();
                    self.errors.push((path, Error::new(format!("cannot read a directory: {error}"))));
                }
            }
        }
        // Links sort last, so that a file with several names is reported under its real one.
        entries.sort();
        let mut seen = HashSet::new();
        let is_new_file = |path: &PathBuf| path.is_file() && seen.insert(file_id(path));
        let mut files: Vec<_> = entries.into_iter().map(|(_, path)| path).filter(is_new_file).collect();
        files.sort();
        files
    }
}
