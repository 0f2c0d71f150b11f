//! The identity of the compiler: its programs and every library that they load.

use std::{
    collections::BTreeSet,
    env,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{
    key::{Digest, Key},
    manifest::{AbsentFiles, FileHasher, InputManifest},
    storage::{Backend, Storage},
};
use crate::{
    cmdline::run,
    jobs::{Bypass, Compile, Graph, Job, JobKind, JobResult, Stop, libraries, listing},
};

#[derive(Serialize, Deserialize)]
pub struct Tools {
    /// The digest covers the files' contents and not their paths, so that machines with the same packages share
    /// entries.
    pub digest: Digest,
    /// The programs and libraries.
    pub files: InputManifest,
    /// The directories in which a new library, tool or config file would take effect.
    pub search: InputManifest,
    pub ir_printing: IrPrinting,
}

/// What this clang can print of its IR while it compiles. Clang is asked for this, since a vendor's fork may have the
/// number of a release and lack that release's options.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum IrPrinting {
    /// Before release 18, clang prints IR to stderr only, which costs more than it could save.
    None,
    /// Before clang 22 the text leaves out the order of each value's uses.
    WithoutUseLists,
    WithUseLists,
}

impl Tools {
    pub fn identify(
        graph: &Graph,
        compile: &Compile,
        storage: &Storage,
        hasher: &FileHasher,
    ) -> Result<Self, Stop> {
        let driver = &compile.plan.program;
        let of_jobs = graph.jobs.iter().flat_map(|job| programs_of(job, graph, compile));
        let programs: BTreeSet<_> = of_jobs.chain([driver.clone()]).collect();
        let key = Key::new("tools").words(&programs).words(compile.variables(&["LD_*", "HOME"])).finish();
        if let Some((mut known, _)) = storage.get_from::<Self>(Backend::Local, &key)
            && known.files.check(hasher).and(known.search.check(hasher)).is_ok()
        {
            return Ok(known);
        }
        let mut files = BTreeSet::new();
        for program in programs.iter().filter(|program| program.exists()) {
            files.extend(libraries(program, compile)?);
            files.insert(program.clone());
        }
        let mut dirs = config_dirs(compile)?;
        dirs.extend(programs.iter().filter_map(|program| program.parent()).map(Path::to_owned));
        let real_driver = driver.canonicalize()?;
        let prefix = real_driver.ancestors().nth(2);
        dirs.extend(prefix.into_iter().flat_map(|prefix| ["bin", "lib"].map(|dir| prefix.join(dir))));
        dirs.extend(compile.variable("LD_LIBRARY_PATH").into_iter().flat_map(env::split_paths));
        // An `-fgpu-rdc` link has no pass to ask. Its programs differ from a compile's, so no compile finds this entry.
        let printing =
            graph.passes().next().map_or(Ok(IrPrinting::None), |pass| ir_printing(&pass.program, compile))?;
        let tools = Self::record(&files, dirs, printing, hasher).ok_or(Bypass::InputChanged)?;
        storage.put_in(Backend::Local, &key, &tools, &[]);
        Ok(tools)
    }

    fn record(
        paths: &BTreeSet<PathBuf>,
        dirs: BTreeSet<PathBuf>,
        ir_printing: IrPrinting,
        hasher: &FileHasher,
    ) -> Option<Self> {
        let (mut files, mut search) = (InputManifest::default(), InputManifest::default());
        let mut contents = BTreeSet::new();
        for path in paths {
            contents.insert((path.file_name()?, files.add_file(path, hasher)?));
        }
        search.add_path("/etc/ld.so.cache".as_ref(), hasher)?;
        search.add_absent_files(AbsentFiles::any_in(dirs, hasher)?);
        let key =
            contents.iter().fold(Key::new("contents"), |key, (name, digest)| key.word(name).bytes(digest));
        Some(Self { digest: key.finish(), files, search, ir_printing })
    }
}

/// A job's program, and those that it may start.
fn programs_of(job: &Job, graph: &Graph, compile: &Compile) -> Vec<PathBuf> {
    let helpers: &[&str] = match job.kind {
        JobKind::LinkerWrapper => &["clang", "ld.lld", "clang-offload-bundler", "llvm-objcopy"],
        // Bundling into a host object, as for -fgpu-rdc, is objcopy's work.
        JobKind::Bundle if !job.has("-input=/dev/null") => &["llvm-objcopy"],
        _ => &[],
    };
    let beside = job.program.parent().map(Path::to_owned);
    let dirs: Vec<_> =
        beside.into_iter().chain(compile.variable("PATH").into_iter().flat_map(env::split_paths)).collect();
    let find = |name: &OsStr| dirs.iter().map(|dir| dir.join(name)).find(|path| path.is_file());
    let mut programs: Vec<_> = helpers.iter().filter_map(|name| find(name.as_ref())).collect();
    if job.kind == JobKind::LinkerWrapper {
        // The driver that links a target prefers a linker with the triple in its name, wherever on PATH it is.
        let triples = graph
            .passes()
            .filter(|pass| pass.target.is_some())
            .filter_map(|pass| pass.value_after("-triple"));
        programs
            .extend(triples.filter_map(|triple| find(&OsString::from_iter([triple, "-ld.lld".as_ref()]))));
    }
    let linker = job.args.iter().find_map(|word| word.as_bytes().strip_prefix(b"--linker-path="));
    programs.extend(linker.map(|path| OsStr::from_bytes(path).into()));
    programs.push(job.program.clone());
    programs
}

fn ask(program: &Path, args: &[&str], compile: &Compile) -> Result<JobResult, Stop> {
    let mut command = run::command_in(program, &compile.plan.env);
    command.args(args);
    compile.local.query(command)
}

/// Where clang looks for default config files, such as Gentoo's `/etc/clang`.
fn config_dirs(compile: &Compile) -> Result<BTreeSet<PathBuf>, Stop> {
    let report = ask(&compile.plan.program, &["-v"], compile)?.stderr;
    let labels = ["System configuration file directory: ", "User configuration file directory: "];
    Ok(labels.iter().flat_map(|label| listing::labelled(&report, label)).collect())
}

fn ir_printing(clang: &Path, compile: &Compile) -> Result<IrPrinting, Stop> {
    let help = ask(clang, &["-x", "c", "-S", "-o-", "/dev/null", "-mllvm", "-help-hidden"], compile)?.stdout;
    Ok(match ["-ir-dump-directory", "-preserve-ll-uselistorder"].map(|option| help.contains_str(option)) {
        [false, _] => IrPrinting::None,
        [true, false] => IrPrinting::WithoutUseLists,
        [true, true] => IrPrinting::WithUseLists,
    })
}
