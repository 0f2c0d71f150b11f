//! Finds ccache or sccache in front of rocwrap. Such a cache has to run the preprocessor for every lookup,
//! since it sees rocwrap's settings in no other way, and it cannot reuse one target's code when the other
//! targets change.

use camino::{Utf8Path, Utf8PathBuf};

use super::cmake_cache::CMakeCache;
use crate::{
    context::Context,
    finding::{Finding, Severity},
    sys::host::Host,
    toolchain::pin,
};

const CACHES: &[&str] = &["ccache", "sccache"];
const COMPILER_VARIABLES: &[&str] = &["CC", "CXX", "HIPCXX", "HIPCC"];
const COMPILER_NAMES: &[&str] = &["rocwrap", "hipcc", "clang", "clang++", "amdclang", "amdclang++"];
const LANGUAGES: &[&str] = &["HIP", "CXX", "C"];

/// A cache that runs rocwrap, the place that puts it there, and how to take it away.
struct Launcher {
    cache: &'static str,
    place: String,
    remedy: String,
}

pub fn check(context: &Context, dirs: &[Utf8PathBuf]) -> Vec<Finding> {
    let (host, settings) = (&context.host, &context.config.cache);
    let mut launchers = in_variables(host);
    launchers.extend(COMPILER_NAMES.iter().filter_map(|name| on_path(name, host)));
    launchers.extend(CMakeCache::all(host, dirs).iter().flat_map(|cache| in_build(cache, host)));
    // ccache costs nothing if it can hand HIP compiles over to rocwrap's own cache.
    launchers.retain(|it| it.cache != "ccache" || settings.dir.is_none() || settings.read_only);
    launchers.into_iter().map(finding).collect()
}

impl Launcher {
    fn new(cache: &'static str, place: &str, remedy: String) -> Self {
        Self { cache, place: place.to_owned(), remedy }
    }
}

fn in_variables(host: &Host) -> Vec<Launcher> {
    let words = |name: &str| {
        let value = host.var(name).unwrap_or_default().to_string_lossy();
        shlex::split(&value.replace(';', " ")).unwrap_or_default()
    };
    let prefixed = COMPILER_VARIABLES.iter().filter_map(|name| {
        let words = words(name);
        let (first, rest) = words.split_first()?;
        let cache = cache_name(first).filter(|_| rest.iter().any(|word| is_rocwrap(word, host)))?;
        Some(Launcher::new(cache, name, format!("take {cache} out of {name}")))
    });
    let has_generated_toolchain =
        is_generated(host.text("CMAKE_TOOLCHAIN_FILE").unwrap_or_default(), "".as_ref());
    // Many users set a launcher for all their C and C++ builds, so those two are reported only if the
    // compiler is rocwrap.
    let launchers = LANGUAGES.iter().filter_map(|&language| {
        let name = format!("CMAKE_{language}_COMPILER_LAUNCHER");
        let cache = cache_name(words(&name).first()?)?;
        let compiler = words(if language == "C" { "CC" } else { language });
        let applies = language == "HIP" || compiler.iter().any(|word| is_rocwrap(word, host));
        (applies && !has_generated_toolchain).then(|| Launcher::new(cache, &name, format!("unset {name}")))
    });
    prefixed.chain(launchers).collect()
}

/// Finds a cache that is linked under a compiler's name. It runs the next program of that name on PATH, which
/// may be rocwrap.
fn on_path(name: &str, host: &Host) -> Option<Launcher> {
    let mut programs = host.on_path(name);
    let first = programs.next()?;
    let cache = linked_cache(&first)?;
    let next = programs.find(|program| linked_cache(program).is_none())?;
    let remedy = format!("put {} before {} in PATH", next.parent()?, first.parent()?);
    is_rocwrap(next.as_str(), host).then(|| Launcher::new(cache, first.as_str(), remedy))
}

fn in_build(build: &CMakeCache, host: &Host) -> Vec<Launcher> {
    let launched = |language: &&str| {
        let name = format!("CMAKE_{language}_COMPILER_LAUNCHER");
        let cache = cache_name(build.get(&name)?.split(';').next()?)?;
        let remedy = format!("configure again with -D{name}=");
        let place = format!("{name} in {}", build.path);
        is_rocwrap(build.compiler(language)?, host).then(|| Launcher::new(cache, &place, remedy))
    };
    if is_generated(build.get("CMAKE_TOOLCHAIN_FILE"), &build.path.with_file_name("")) {
        return Vec::new();
    }
    LANGUAGES.iter().filter_map(launched).collect()
}

/// Whether the toolchain file is rocwrap's. No finding is made then: the settings are in a file, which a
/// cache can watch without running the preprocessor.
fn is_generated(toolchain_file: Option<&str>, base: &Utf8Path) -> bool {
    toolchain_file.is_some_and(|file| pin::file_covering(&base.join(file)).is_some())
}

fn finding(Launcher { cache, place, remedy }: Launcher) -> Finding {
    let cause = format!(
        "{place} puts {cache} in front of rocwrap, where it runs the preprocessor for every lookup and compiles all targets again when one changes"
    );
    let remedy = format!(
        "{remedy}; in the config, cache.dir caches HIP compiles and cache.launcher = [\"{cache}\"] the others"
    );
    Finding::new("cache-in-front", Severity::Note, cause, remedy)
}

fn cache_name(program: &str) -> Option<&'static str> {
    CACHES.iter().copied().find(|&name| Utf8Path::new(program).file_name() == Some(name))
}

fn linked_cache(program: &Utf8Path) -> Option<&'static str> {
    cache_name(program.canonicalize_utf8().ok()?.as_str())
}

fn is_rocwrap(program: &str, host: &Host) -> bool {
    let real = host.on_path(program).next().and_then(|path| path.canonicalize_utf8().ok());
    real.is_some_and(|real| real.file_name() == Some("rocwrap") || real == host.exe)
}
