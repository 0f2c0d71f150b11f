//! The identity of the compiler: its programs and every library that they load.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs::File,
    io::Read,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    Stop, counter,
    evidence::{Evidence, Observer, Survey},
    jobs::{self, Graph},
    key::{Digest, Key},
    process,
    request::Request,
    store::{Place, Store},
};

#[derive(Serialize, Deserialize)]
pub struct Tools {
    /// Of contents only, so that machines with the same packages share entries.
    pub digest: Digest,
    /// The programs and libraries.
    pub files: Evidence,
    /// What decides that it is these files, and which config files clang reads.
    pub surroundings: Evidence,
}

impl Tools {
    pub fn identify(
        graph: &Graph,
        request: &Request,
        store: &Store,
        observer: &Observer,
    ) -> Result<Self, Stop> {
        let driver = &request.plan.program;
        let programs: BTreeSet<_> =
            graph.jobs.iter().flat_map(jobs::Job::programs).chain([driver.clone()]).collect();
        let key = Key::new("tools").words(&programs).words(request.variables(&["LD_*", "HOME"])).finish();
        if let Some((mut known, _)) = store.get_from::<Self>(Place::Local, &key)
            && known.files.confirm(observer).and(known.surroundings.confirm(observer)).is_some()
        {
            return Ok(known);
        }
        let mut files = BTreeSet::new();
        for program in programs.iter().filter(|program| program.exists()) {
            files.extend(libraries(program, request)?);
            files.insert(program.clone());
        }
        let mut dirs = config_dirs(request)?;
        dirs.extend(programs.iter().filter_map(|program| program.parent()).map(Path::to_owned));
        dirs.extend(
            driver
                .canonicalize()?
                .ancestors()
                .nth(2)
                .into_iter()
                .flat_map(|top| ["bin", "lib"].map(|dir| top.join(dir))),
        );
        dirs.extend(request.variable("LD_LIBRARY_PATH").into_iter().flat_map(std::env::split_paths));
        let tools = Self::record(&files, dirs, observer).ok_or(Stop::Bypass(counter::INPUT_CHANGED))?;
        store.put_in(Place::Local, &key, &tools, &[]);
        Ok(tools)
    }

    /// `dirs` are where a new config file, tool or library would take effect.
    fn record(files: &BTreeSet<PathBuf>, dirs: BTreeSet<PathBuf>, observer: &Observer) -> Option<Self> {
        let (mut evidence, mut surroundings) = (Evidence::default(), Evidence::default());
        let mut contents = BTreeSet::new();
        for file in files {
            contents.insert((file.file_name()?, evidence.add_file(file, observer)?));
        }
        surroundings.add_path("/etc/ld.so.cache".as_ref(), observer)?;
        surroundings.add_survey(Survey::of_all(dirs, observer)?);
        let key =
            contents.iter().fold(Key::new("contents"), |key, (name, digest)| key.word(name).bytes(digest));
        Some(Self { digest: key.finish(), files: evidence, surroundings })
    }
}

/// Asks the dynamic loader, as ldd does. A static program prints its version, which names none.
fn libraries(program: &Path, request: &Request) -> Result<Vec<PathBuf>, Stop> {
    let mut magic = [0; 4];
    if File::open(program).and_then(|mut file| file.read_exact(&mut magic)).is_err() || magic != *b"\x7fELF" {
        return Err(Stop::Bypass(counter::SCRIPT));
    }
    let listing =
        process::run(request.plan.command_for(program).arg("--version").env("LD_TRACE_LOADED_OBJECTS", "1"))?
            .stdout;
    let library = |line: &[u8]| {
        let named = &line[..memchr::memmem::rfind(line, b" (0x")?];
        let path =
            memchr::memmem::find(named, b" => ").map_or(named.trim_ascii(), |arrow| &named[arrow + 4..]);
        path.contains(&b'/').then(|| OsStr::from_bytes(path).into())
    };
    Ok(listing.split(|byte| *byte == b'\n').filter_map(library).collect())
}

/// Where clang looks for default config files, such as Gentoo's `/etc/clang`.
fn config_dirs(request: &Request) -> Result<BTreeSet<PathBuf>, Stop> {
    let report = process::run(request.plan.command_for(&request.plan.program).arg("-v"))?.stderr;
    let labels = ["System configuration file directory: ", "User configuration file directory: "];
    Ok(labels.iter().flat_map(|label| jobs::labelled(&report, label)).collect())
}
