//! The sources and headers that a pass has read, and the evidence that it would read the same again.

use std::{
    collections::{BTreeSet, HashSet},
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use once_cell::unsync::OnceCell;

use crate::cache::{
    bytes::contains,
    diagnostics,
    evidence::{Evidence, Input, Observer, Shortcuts, Survey},
    jobs::PassOptions,
    key::Key,
    scan::{Source, probes},
    stored_path::StoredPath,
};

pub struct Inputs<'a> {
    options: &'a PassOptions,
    /// As clang found them, which may be one file in many ways.
    pub spellings: &'a [OsString],
    files: Vec<Input>,
    shortcuts: Shortcuts,
    macros: Source,
    probed: OnceCell<Option<BTreeSet<PathBuf>>>,
}

impl<'a> Inputs<'a> {
    /// `None` if any has changed since the start, so that what the compiler saw is unknown.
    pub fn read(spellings: &'a [OsString], options: &'a PassOptions, observer: &Observer) -> Option<Self> {
        let mut shortcuts = Shortcuts::default();
        let paths: BTreeSet<OsString> =
            spellings.iter().map(|path| shortcuts.shorten(path.as_ref()).into()).collect();
        let read = |path: OsString| {
            let (stamp, source) = observer.source(path.as_ref())?;
            Some(Input { path: path.into(), stamp: observer.trusted(stamp)?, source })
        };
        let files: Vec<_> = paths.into_iter().map(read).collect::<Option<_>>()?;
        let routes = files.iter().map(|file| file.path.as_path()).chain(shortcuts.dirs_left_out());
        let is_sound = observer.routes_are_unchanged(routes) && !files.is_empty();
        is_sound.then(|| Self {
            options,
            spellings,
            files,
            shortcuts,
            macros: Source::new(options.macros.clone()),
            probed: OnceCell::new(),
        })
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        self.files.iter().map(|file| &*file.source).chain([&self.macros])
    }

    pub fn have_assembler_include(&self) -> bool {
        self.sources().any(|source| source.has_assembler_include)
    }

    /// Whether every place in `stderr` is a true line of an input, and not one that `#line` has made up.
    pub fn hold_places_of(&self, stderr: &[u8], observer: &Observer) -> bool {
        let text = diagnostics::plain(stderr);
        let paths =
            diagnostics::positions(&text).into_iter().flatten().map(|(path, _)| OsStr::from_bytes(path));
        paths.collect::<HashSet<_>>().into_iter().map(Path::new).all(|path| {
            self.has(path) && observer.source(path).is_some_and(|(_, source)| !source.renames_itself)
        })
    }

    /// Bazel defines the macros away.
    pub fn read_the_clock(&self) -> bool {
        let is_redefined = |name| contains(&self.options.macros, &format!("#define {name} "));
        self.sources().flat_map(|source| &source.clock_macros).any(|name| !is_redefined(name))
    }

    /// Adds what preprocessed text loses: the lines and columns of tokens, or with `exact` every byte.
    pub fn add_to(&self, key: Key, exact: bool) -> Key {
        let add = |key: Key, file: &Input| {
            key.word(&file.path).bytes(if exact { file.source.content } else { file.source.layout })
        };
        self.files.iter().fold(key, add)
    }

    /// The headers that `__has_include` asks about. `None` if only the preprocessor can tell all that is looked for.
    pub fn probed(&self) -> Option<&BTreeSet<PathBuf>> {
        let search = || {
            let sources: Vec<_> = self.sources().collect();
            sources.iter().all(|source| !source.embeds).then(|| probes::headers(&sources))?
        };
        self.probed.get_or_init(search).as_ref()
    }

    /// `None` if it takes the preprocessor to tell whether the result still holds.
    pub fn evidence(&self, exact: bool, stderr: &[u8], observer: &Observer) -> Option<Evidence> {
        let probed = self.probed().filter(|_| !self.read_the_clock())?;
        // A name in quotes is looked for beside the file that includes it, and then along the search path.
        let includers = self.spellings.iter().filter_map(|path| Path::new(path).parent());
        let roots: HashSet<_> =
            self.options.search_dirs.iter().map(|dir| dir.as_path()).chain(includers).map(relative).collect();
        let mut names = self.names(&roots);
        names.extend(probed.iter().map(|name| relative(name)));

        let (mut evidence, mut shortcuts) = (Evidence::default(), self.shortcuts.clone());
        let roots = roots.iter().map(|root| shortcuts.shorten(root)).collect();
        evidence.add_survey(Survey::of_names(roots, &names, &mut shortcuts, observer)?);
        let search_dirs: BTreeSet<_> =
            self.options.search_dirs.iter().map(|dir| shortcuts.shorten(dir)).collect();
        evidence.add_copies(search_dirs.into_iter().map(StoredPath::new).collect());
        evidence.add_shortcuts(&shortcuts);
        // A forced header is looked for in the working directory first.
        let mut forced = self.options.forced_headers.iter().filter(|header| !self.has(header));
        forced.try_for_each(|header| evidence.add_path(header, observer))?;
        let places = diagnostics::places(stderr);
        let is_quoted = |file: &Input| {
            let name = file.path.file_name().unwrap_or_default().as_bytes();
            !places.is_empty()
                && (file.source.renames_itself || memchr::memmem::find(&places, name).is_some())
        };
        evidence.add_inputs(&self.files, |file| exact || is_quoted(file));
        Some(evidence)
    }

    /// Every name by which an input may have been asked for: what is left of its path after a root.
    fn names(&self, roots: &HashSet<&Path>) -> BTreeSet<&Path> {
        // Nested includes with `..` leave a great many such remainders, of which few were ever written.
        let lists: Option<Vec<_>> = self.sources().map(|source| source.climbing_includes.as_ref()).collect();
        let written: Option<HashSet<_>> = lists.map(|lists| {
            lists
                .into_iter()
                .flatten()
                .chain(&self.options.forced_headers)
                .map(|name| relative(name))
                .collect()
        });
        let is_possible = |name: &&Path| {
            !contains(name.as_os_str().as_bytes(), "../")
                || written.as_ref().is_none_or(|written| written.contains(name))
        };
        let paths = self.spellings.iter().map(|path| relative(path.as_ref()));
        let remainders = paths.flat_map(|path| {
            let names =
                path.ancestors().skip(1).filter_map(move |dir| Some((dir, path.strip_prefix(dir).ok()?)));
            names.filter(|(dir, name)| is_possible(name) && roots.contains(dir)).map(|(_, name)| name)
        });
        remainders.collect::<HashSet<_>>().into_iter().collect()
    }

    fn has(&self, path: &Path) -> bool {
        self.spellings.iter().any(|known| relative(known.as_ref()) == relative(path))
    }
}

/// Clang leaves a leading `./` off the names in a dependency list.
fn relative(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}
