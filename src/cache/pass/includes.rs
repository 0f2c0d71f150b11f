//! The source and the headers that a pass has read.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use bstr::ByteSlice;
use itertools::Itertools;

use crate::{
    cache::{
        context::{JobContext, SourceScan},
        key::{Digest, Key},
        location::{Location, Ties},
        manifest::{AbsentFiles, CommentEffect, DotDotRemover, FileHasher, InputManifest, SourceFile},
        scan::{
            Source,
            assembly::Assembly,
            computed_assembly,
            file_macros::{FileMacros, PathUse},
            has_include,
        },
        stored_path::StoredPath,
    },
    jobs::{
        colour, diagnostics,
        options::{PassOptions, Role},
    },
    source_text::{pragmas, words::words_with},
    sys::paths::without_dot,
};

pub struct IncludeSet<'a> {
    options: &'a PassOptions,
    location: &'a Location,
    /// The paths by which clang found the files. Several of them may lead to one file.
    spellings: &'a [OsString],
    files: Vec<SourceFile>,
    dot_dots: DotDotRemover,
    /// The command line's macros, as one more source.
    macros: Source,
}

impl<'a> IncludeSet<'a> {
    /// Returns `None` if any of the files has changed since the compile began, so that what the compiler saw is
    /// unknown.
    pub fn read(
        spellings: &'a [OsString],
        options: &'a PassOptions,
        location: &'a Location,
        hasher: &FileHasher,
    ) -> Option<Self> {
        let mut dot_dots = DotDotRemover::new(location);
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
            location,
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

    pub fn texts(&self) -> Vec<&[u8]> {
        self.sources().map(|source| &source.code.text[..]).collect()
    }

    /// Whether any inline assembly may read a file, used or not.
    fn may_have_assembler_include(&self) -> bool {
        match self.sources().map(|source| source.assembly).max() {
            Some(Assembly::ReadsFiles) => true,
            Some(Assembly::Computed) => computed_assembly::may_have_directive(&self.texts()),
            _ => false,
        }
    }

    /// Whether a diagnostic pragma may turn a warning of these groups on or off.
    pub fn may_have_pragma(&self, groups: &[&str]) -> bool {
        pragmas::may_name(self.sources().map(|source| &source.pragmas), groups)
    }

    /// A digest of the code of the headers in system directories. Returns `None` if a pragma or a line marker may make
    /// other files system headers too.
    pub fn system_headers(&self) -> Option<Digest> {
        let mut dot_dots = self.dot_dots.clone();
        let dirs: HashSet<_> = self.options.system_dirs.iter().map(|dir| dot_dots.shorten(dir)).collect();
        let source = dot_dots.shorten(&self.options.source);
        let is_system = |file: &&SourceFile| {
            let is_relative = file.path.is_relative() && dirs.contains(Path::new("."));
            file.path != source && (is_relative || file.path.ancestors().any(|dir| dirs.contains(dir)))
        };
        let (system, others): (Vec<_>, Vec<_>) = self.files.iter().partition(is_system);
        let codes = system.iter().map(|file| file.source.code.digest).sorted().dedup();
        let key = codes.fold(Key::new("system headers"), Key::bytes);
        others
            .iter()
            .all(|file| !file.source.is_marked_as_system && !file.source.renames_itself)
            .then(|| key.finish())
    }

    /// Whether every position in `stderr` is a true line of one of the files, and not one that `#line` has made up.
    pub fn contain_positions_of(&self, stderr: &[u8], hasher: &FileHasher) -> bool {
        let text = colour::strip(stderr);
        let paths =
            diagnostics::positions(&text).into_iter().flatten().map(|(path, _)| OsStr::from_bytes(path));
        paths.collect::<HashSet<_>>().into_iter().map(Path::new).all(|path| {
            self.has(path) && hasher.source(path).is_some_and(|(_, source)| !source.renames_itself)
        })
    }

    /// Adds what preprocessed text loses: the lines and columns of tokens, or with `shows_comments` every byte.
    pub fn add_to(&self, key: Key, shows_comments: bool) -> Key {
        self.digest_of(
            key,
            |source| if shows_comments { source.content } else { source.code.outside_directives },
        )
    }

    pub fn outside_directives(&self) -> Digest {
        self.add_to(Key::new("outside directives"), false).finish()
    }

    /// A digest of the files' directives and of `trace`, which names the headers that a compile has entered or skipped,
    /// in order.
    pub fn directives(&self, trace: &[u8]) -> Digest {
        // Each line has a dot for each level of nesting, a space and the path.
        let entered = trace.lines().map(|line| line.split_at(line.find_byte(b' ').map_or(0, |at| at + 1)));
        let key = entered.fold(Key::new("directives"), |key, (depth, path)| {
            key.bytes(depth).bytes(self.location.portable_name(path))
        });
        self.digest_of(key, |source| source.code.directives).finish()
    }

    fn digest_of(&self, key: Key, part: impl Fn(&Source) -> Digest) -> Key {
        let name = |file: &SourceFile| self.location.portable_name(file.path.as_os_str().as_bytes());
        let parts = self.files.iter().map(|file| (name(file), part(&file.source))).sorted();
        parts.fold(key, |key, (name, part)| key.bytes(name).bytes(part))
    }

    /// Searches the sources. An earlier pass's scan serves if that pass had the same sources and search path, and no
    /// file has come or gone since.
    pub fn scan(&self, effect: CommentEffect, stderr: &[u8], context: &JobContext) -> SourceScan {
        let PassOptions { search_dirs, forced_headers, macros, .. } = self.options;
        let key = Key::new("source scan")
            .words(self.spellings)
            .words(search_dirs)
            .words(forced_headers)
            .bytes(macros);
        let key = self.location.add_to(key).words(self.options.values(Role::NoMacro));
        let quoting = diagnostics::quoting_lines(diagnostics::without_summary(stderr));
        let key = self.add_to(key.bytes([effect as u8]).bytes(&quoting), true).finish();
        let earlier = context.scans.lock().unwrap().get(&key).cloned();
        if let Some(mut scan) = earlier
            && scan.manifest.as_mut().is_none_or(|manifest| manifest.check_searches(&context.hasher).is_ok())
        {
            return scan;
        }
        let mut ties = Ties::default();
        ties.hold_those_written_in(self.location, &self.texts());
        ties.in_macros.paths = self.paths_in_macros();
        let scan = SourceScan {
            manifest: self.manifest(effect, &quoting, &mut ties, &context.hasher),
            may_have_assembler_include: self.may_have_assembler_include(),
            ties,
        };
        context.scans.lock().unwrap().insert(key, scan.clone());
        scan
    }

    /// The toolchain's headers are seldom edited or moved, so they are not searched: each is assumed to show its path.
    fn is_of_toolchain(&self, path: &Path) -> bool {
        let path = path.as_os_str().as_bytes();
        let is_inside =
            |dir: &OsStr| path.strip_prefix(dir.as_bytes()).is_some_and(|rest| rest.starts_with(b"/"));
        self.options.values(Role::ToolchainDir).any(is_inside)
    }

    /// The files whose paths `__FILE__` or its kin may give.
    fn paths_in_macros(&self) -> Vec<StoredPath> {
        let texts = self.texts();
        let has_assertions =
            !self.options.macros.lines().any(|line| line.split_str(" ").nth(1) == Some(b"NDEBUG"))
                || self.options.values(Role::NoMacro).any(|name| name == "NDEBUG")
                || texts
                    .iter()
                    .flat_map(|text| words_with(text, b"NDEBUG"))
                    .any(|[before, ..]| before.trim_ascii_end().ends_with(b"undef"));
        let macros = FileMacros::new(&texts, has_assertions);
        let uses: HashMap<_, _> = (self.files.iter().filter(|file| !self.is_of_toolchain(&file.path)))
            .map(|file| (file.path.as_path(), macros.use_in(&file.source.code.text)))
            .collect();
        let shows_any =
            uses.values().chain([&macros.use_in(&self.macros.code.text)]).any(|it| *it == PathUse::AnyPath);
        let mut dot_dots = self.dot_dots.clone();
        let is_shown = |path: &&OsString| {
            shows_any || uses.get(&*dot_dots.shorten(path.as_ref())) != Some(&PathUse::None)
        };
        self.spellings.iter().filter(is_shown).map(StoredPath::new).collect()
    }

    /// Returns `None` if it takes the preprocessor to tell which files a later compile would look for.
    fn manifest(
        &self,
        effect: CommentEffect,
        quoting: &[u8],
        ties: &mut Ties,
        hasher: &FileHasher,
    ) -> Option<InputManifest> {
        let sources: Vec<_> = self.sources().collect();
        let asked_about = has_include::headers(&sources)
            .filter(|_| sources.iter().all(|source| !source.needs_preprocessor))?;
        // A name in quotes is looked for beside the file that includes it, and then along the search path.
        let includers = self.spellings.iter().filter_map(|path| Path::new(path).parent());
        let roots: HashSet<_> = self
            .options
            .search_dirs
            .iter()
            .map(|dir| dir.as_path())
            .chain(includers)
            .map(without_dot)
            .collect();
        let mut names = self.names(&roots);
        names.extend(asked_about.iter().map(|name| without_dot(name)));
        let written = self
            .sources()
            .flat_map(|source| source.included_names.iter().flatten())
            .map(|name| name.as_path());
        ties.add_searches_for(
            self.location,
            names.iter().copied().chain(written.filter(|name| name.is_absolute())),
        );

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
        let effect_in = |file: &SourceFile| match effect {
            _ if is_quoted(file) => CommentEffect::Any,
            CommentEffect::Checksum if self.is_of_toolchain(&file.path) => CommentEffect::Any,
            _ => effect,
        };
        manifest.add_sources(&self.files, effect_in, hasher)?;
        Some(manifest)
    }

    /// Every name by which a file may have been included. That is what is left of its path after a root.
    fn names(&self, roots: &HashSet<&Path>) -> BTreeSet<&Path> {
        // A remainder with a slash counts only if some `#include` has it. Nested includes with `..` leave a great many
        // that were never written, and others would have the name of the build directory.
        let lists: Option<Vec<_>> = self.sources().map(|source| source.included_names.as_ref()).collect();
        let written: Option<HashSet<_>> = lists.map(|lists| {
            lists
                .into_iter()
                .flatten()
                .chain(&self.options.forced_headers)
                .map(|name| without_dot(name))
                .collect()
        });
        let is_possible = |name: &&Path| {
            !name.as_os_str().as_bytes().contains(&b'/')
                || written.as_ref().is_none_or(|written| written.contains(name))
        };
        let paths = self.spellings.iter().map(|path| without_dot(path.as_ref()));
        let remainders = paths.flat_map(|path| {
            let names =
                path.ancestors().skip(1).filter_map(move |dir| Some((dir, path.strip_prefix(dir).ok()?)));
            names.filter(|(dir, name)| is_possible(name) && roots.contains(dir)).map(|(_, name)| name)
        });
        remainders.collect::<HashSet<_>>().into_iter().collect()
    }

    fn has(&self, path: &Path) -> bool {
        self.spellings.iter().any(|known| without_dot(known.as_ref()) == without_dot(path))
    }
}
