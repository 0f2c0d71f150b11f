//! The sources and headers that a pass has read, and the evidence that it would read the same again.

use std::{collections::BTreeSet, ffi::OsString, os::unix::ffi::OsStrExt, path::Path};

use crate::cache::{
    diagnostics,
    evidence::{Evidence, Input, Observer, Survey},
    jobs::PassOptions,
    key::Key,
    scan::{Source, contains, probes},
};

pub struct Inputs<'a> {
    options: &'a PassOptions,
    files: Vec<Input<'a>>,
    macros: Source,
}

impl<'a> Inputs<'a> {
    /// `None` if any has changed since the start, so that what the compiler saw is unknown.
    pub fn read(paths: &'a [OsString], options: &'a PassOptions, observer: &Observer) -> Option<Self> {
        let read = |path: &'a OsString| {
            let (stamp, source) = observer.source(path.as_ref())?;
            Some(Input { path: path.as_ref(), stamp: observer.trusted(stamp)?, source })
        };
        let files: Vec<_> = paths.iter().map(read).collect::<Option<_>>()?;
        let is_sound = !files.is_empty() && observer.routes_are_unchanged(files.iter().map(|file| file.path));
        is_sound.then(|| Self { options, files, macros: Source::new(options.macros.clone()) })
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        self.files.iter().map(|file| &*file.source).chain([&self.macros])
    }

    pub fn have_assembler_include(&self) -> bool {
        self.sources().any(|source| source.has_assembler_include)
    }

    /// Bazel defines the macros away.
    pub fn read_the_clock(&self) -> bool {
        let is_redefined = |name| contains(&self.options.macros, &format!("#define {name} "));
        self.sources().flat_map(|source| &source.clock_macros).any(|name| !is_redefined(name))
    }

    /// Adds what preprocessed text loses: the lines and columns of tokens, or with `exact` every byte.
    pub fn add_to(&self, key: Key, exact: bool) -> Key {
        let add = |key: Key, file: &Input| {
            key.word(file.path).bytes(if exact { file.source.content } else { file.source.layout })
        };
        self.files.iter().fold(key, add)
    }

    /// `None` if it takes the preprocessor to tell whether the result still holds.
    pub fn evidence(&self, exact: bool, stderr: &[u8], observer: &Observer) -> Option<Evidence> {
        if self.read_the_clock() || self.sources().any(|source| source.embeds) {
            return None;
        }
        let probed = probes::headers(&self.sources().collect::<Vec<_>>())?;
        // A name in quotes is looked for beside the file that includes it, and then along the search path.
        let includers = self.files.iter().filter_map(|file| file.path.parent());
        let roots: BTreeSet<_> =
            self.options.search_dirs.iter().map(|dir| dir.as_path()).chain(includers).map(relative).collect();
        let mut names: BTreeSet<_> = probed.iter().map(|name| relative(name)).collect();
        for path in self.files.iter().map(|file| relative(file.path)) {
            names.extend(
                path.ancestors()
                    .skip(1)
                    .filter(|dir| roots.contains(dir))
                    .filter_map(|root| path.strip_prefix(root).ok()),
            );
        }
        let mut evidence = Evidence::default();
        evidence.add_survey(Survey::of_names(&roots, &names, observer)?);
        let search_dirs: BTreeSet<_> = self.options.search_dirs.iter().collect();
        evidence.add_copies(search_dirs.into_iter().map(Into::into).collect());
        // A forced header is looked for in the working directory first.
        self.options
            .forced_headers
            .iter()
            .filter(|header| !self.has(header))
            .try_for_each(|header| evidence.add_path(header, observer))?;
        let places = diagnostics::places(stderr);
        let is_quoted = |file: &Input| {
            let name = file.path.file_name().unwrap_or_default().as_bytes();
            !places.is_empty()
                && (file.source.renames_itself || memchr::memmem::find(&places, name).is_some())
        };
        evidence.add_inputs(&self.files, |file| exact || is_quoted(file));
        Some(evidence)
    }

    fn has(&self, path: &Path) -> bool {
        self.files.iter().any(|file| relative(file.path) == relative(path))
    }
}

/// Clang leaves a leading `./` off the names in a dependency list. `..` stays, since it may follow a link.
fn relative(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}
