//! What a CMake build directory records of its toolchain.

use std::{collections::BTreeMap, fs};

use camino::Utf8PathBuf;

use crate::{
    source_text::cmake,
    sys::{glob, host::Host},
};

pub struct CMakeCache {
    pub path: Utf8PathBuf,
    entries: BTreeMap<String, String>,
}

impl CMakeCache {
    /// Reads the CMake caches in `dirs`. If `dirs` is empty, looks in the working directory and its `build`.
    pub fn all(host: &Host, dirs: &[Utf8PathBuf]) -> Vec<Self> {
        let nearby: Vec<_> = [".", "build"].iter().filter_map(|dir| host.absolute(dir).ok()).collect();
        (if dirs.is_empty() { &nearby } else { dirs }).iter().filter_map(Self::of).collect()
    }

    pub fn of(dir: &Utf8PathBuf) -> Option<Self> {
        let path = dir.join("CMakeCache.txt");
        let text = |path: &Utf8PathBuf| Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned());
        let entry = |line: &str| {
            let (key, value) = line.split_once('=')?;
            Some((key.split(':').next()?.to_owned(), value.to_owned()))
        };
        let mut entries: BTreeMap<_, _> = text(&path)?.lines().filter_map(entry).collect();
        // A compiler that a toolchain file sets is not in CMakeCache.txt. CMake records it in the first
        // `set()` of these files.
        for record in glob::expand(dir, "CMakeFiles/*/CMake*Compiler.cmake").iter().filter_map(text) {
            let first = cmake::variables_set_in(&record).next();
            entries.extend(first.map(|(key, value)| (key.to_owned(), value.to_owned())));
        }
        Some(Self { path, entries })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.entries.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn compiler(&self, language: &str) -> Option<&str> {
        self.get(&format!("CMAKE_{language}_COMPILER"))
    }
}
