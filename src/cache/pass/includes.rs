//! The source and the headers that a pass has read.

use std::{
    collections::{BTreeSet, HashSet},
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use bstr::{ByteSlice, Finder};

use crate::{
    cache::{
        context::{JobContext, Survey},
        key::{Digest, Key},
        manifest::{AbsentFiles, DotDotRemover, FileHasher, InputManifest, SourceFile},
        scan::{Source, assembly::Assembly, computed_assembly, has_include},
        stored_path::StoredPath,
    },
    jobs::{colour, diagnostics, options::PassOptions},
    source_text::pragmas,
};

pub struct IncludeSet<'a> {
    options: &'a PassOptions,
    /// The paths by which clang found the files. Several of them may lead to one file.
    spellings: &'a [OsString],
    files: Vec<SourceFile>,
    dot_dots: DotDotRemover,
    /// The command line's macros, as one more source.
    macros: Source,
}

impl<'a> IncludeSet<'a> {
    /// Returns `None` if any has changed since the compile began, so that what the compiler saw is unknown.
    pub fn read(spellings: &'a [OsString], options: &'a PassOptions, hasher: &FileHasher) -> Option<Self> {
        let mut dot_dots = DotDotRemover::default();
        let paths: BTreeSet<OsString> =
            spellings.iter().map(|path| dot_dots.shorten(path.as_ref()).into()).collect();
        let read = |path: OsString| {
            let (stat, source) = hasher.source(path.as_ref())?;
            Some(SourceFile { path: path.into(), stat: hasher.trusted(stat)?, source })
        };
        let files: Vec<_> = paths.into_iter().map(read).collect::<Option<_>>()?;
        let routes = files.iter().map(|file| file.path.as_path()).chain(dot_dots.dirs_left_out());
        let is_sound = hasher.routes_are_unchanged(routes) && !files.is_empty();
        is_sound.then(|| Self {
            options,
            spellings,
            files,
            dot_dots,
            macros: Source::new(options.macros.clone()),
        })
    }

    /// Whether no file has been touched since it was read.
    pub fn are_untouched(&self) -> bool {
        self.files.iter().all(SourceFile::is_untouched)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> + Clone {
        self.files.iter().map(|file| &*file.source).chain([&self.macros])
    }

    /// Whether any inline assembly may read a file, used or not.
    fn may_have_assembler_include(&self) -> bool {
        let texts = || self.sources().map(|source| &source.text[..]).collect::<Vec<_>>();
        match self.sources().map(|source| source.assembly).max() {
            Some(Assembly::ReadsFiles) => true,
            Some(Assembly::Computed) => computed_assembly::may_have_directive(&texts()),
            _ => false,
        }
    }

    /// Whether a diagnostic pragma may turn a warning of these groups on or off.
    pub fn may_have_pragma(&self, groups: &[&str]) -> bool {
        pragmas::may_name(self.sources().map(|source| &source.pragmas), groups)
    }

    /// Covers the code of the headers in system directories. Returns `None` if others may be system headers too.
    pub fn system_headers(&self) -> Option<Digest> {
        let mut dot_dots = self.dot_dots.clone();
        let dirs: HashSet<_> = self.options.system_dirs.iter().map(|dir| dot_dots.shorten(dir)).collect();
        let source = dot_dots.shorten(&self.options.source);
        let is_system = |file: &&SourceFile| {
            let is_relative = file.path.is_relative() && dirs.contains(Path::new("."));
            file.path != source && (is_relative || file.path.ancestors().any(|dir| dirs.contains(dir)))
        };
        let (system, others): (Vec<_>, Vec<_>) = self.files.iter().partition(is_system);
        let key = system
            .iter()
            .fold(Key::new("system headers"), |key, file| key.word(&file.path).bytes(file.source.code));
        others
            .iter()
            .all(|file| !file.source.is_marked_as_system && !file.source.renames_itself)
            .then(|| key.finish())
    }

    /// Whether every position in `stderr` is a true line of one of the files, and not one that `#line` has made up.
    pub fn hold_positions_of(&self, stderr: &[u8], hasher: &FileHasher) -> bool {
        let text = colour::strip(stderr);
        let paths =
            diagnostics::positions(&text).into_iter().flatten().map(|(path, _)| OsStr::from_bytes(path));
        paths.collect::<HashSet<_>>().into_iter().map(Path::new).all(|path| {
            self.has(path) && hasher.source(path).is_some_and(|(_, source)| !source.renames_itself)
        })
    }

    /// Adds what preprocessed text loses: the lines and columns of tokens, or with `is_exact` every byte.
    pub fn add_to(&self, key: Key, is_exact: bool) -> Key {
        self.digest_of(key, |source| if is_exact { source.content } else { source.outside_directives })
    }

    pub fn outside_directives(&self) -> Digest {
        self.add_to(Key::new("outside directives"), false).finish()
    }

    /// `trace` names the headers that a compile has entered or skipped, in order.
    pub fn directives(&self, trace: &[u8]) -> Digest {
        self.digest_of(Key::new("directives").bytes(trace), |source| source.directives).finish()
    }

    fn digest_of(&self, key: Key, part: impl Fn(&Source) -> Digest) -> Key {
        self.files.iter().fold(key, |key, file| key.word(&file.path).bytes(part(&file.source)))
    }

    /// An earlier pass's survey serves if that pass had the same sources and searches, and no file has come or gone.
    pub fn survey(&self, is_exact: bool, stderr: &[u8], context: &JobContext) -> Survey {
        let PassOptions { search_dirs, forced_headers, macros, .. } = self.options;
        let key =
            Key::new("survey").words(self.spellings).words(search_dirs).words(forced_headers).bytes(macros);
        let quoting = diagnostics::quoting_lines(diagnostics::without_summary(stderr));
        let key = self.add_to(key.bytes([is_exact.into()]).bytes(&quoting), true).finish();
        let earlier = context.surveys.lock().unwrap().get(&key).cloned();
        if let Some(mut survey) = earlier
            && survey.manifest.as_mut().is_none_or(|manifest| manifest.finds_the_same_files(&context.hasher))
        {
            return survey;
        }
        let survey = Survey {
            manifest: self.manifest(is_exact, &quoting, &context.hasher),
            may_have_assembler_include: self.may_have_assembler_include(),
        };
        context.surveys.lock().unwrap().insert(key, survey.clone());
        survey
    }

    /// Returns `None` if it takes the preprocessor to tell which files a later compile would look for.
    fn manifest(&self, is_exact: bool, quoting: &[u8], hasher: &FileHasher) -> Option<InputManifest> {
        let sources: Vec<_> = self.sources().collect();
        let asked_about = has_include::headers(&sources)
            .filter(|_| sources.iter().all(|source| !source.needs_preprocessor))?;
        // A name in quotes is looked for beside the file that includes it, and then along the search path.
        let includers = self.spellings.iter().filter_map(|path| Path::new(path).parent());
        let roots: HashSet<_> =
            self.options.search_dirs.iter().map(|dir| dir.as_path()).chain(includers).map(relative).collect();
        let mut names = self.names(&roots);
        names.extend(asked_about.iter().map(|name| relative(name)));

        let (mut manifest, mut dot_dots) = (InputManifest::default(), self.dot_dots.clone());
        let roots = roots.iter().map(|root| dot_dots.shorten(root)).collect();
        manifest.add_absent_files(AbsentFiles::named(&names, roots, &mut dot_dots, hasher)?);
        let search_dirs: BTreeSet<_> =
            self.options.search_dirs.iter().map(|dir| dot_dots.shorten(dir)).collect();
        manifest.add_same_file_group(search_dirs.into_iter().map(StoredPath::new).collect());
        manifest.add_dot_dots(&dot_dots);
        // A forced header is looked for in the working directory first.
        let mut forced = self.options.forced_headers.iter().filter(|header| !self.has(header));
        forced.try_for_each(|header| manifest.add_path(header, hasher))?;
        let is_quoted = |file: &SourceFile| {
            let name = file.path.file_name().unwrap_or_default().as_bytes();
            !quoting.is_empty() && (file.source.renames_itself || quoting.contains_str(name))
        };
        manifest.add_sources(&self.files, |file| is_exact || is_quoted(file));
        Some(manifest)
    }

    /// Every name by which a file may have been included. That is what is left of its path after a root.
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
        let climbs = Finder::new("../");
        let is_possible = |name: &&Path| {
            climbs.find(name.as_os_str().as_bytes()).is_none()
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
