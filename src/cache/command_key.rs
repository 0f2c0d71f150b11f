//! The keys of a whole command. They are made without asking the compiler anything.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::{BufRead, BufReader},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use super::{
    key::{Digest, Key},
    location::Location,
    manifest::FileHasher,
};
use crate::{
    cmdline::{
        args::{self, Arg},
        invocation::OUTPUT,
        paths::{FORCED_HEADERS, PREFIX_MAPS, SEARCH_DIRS, split_map},
    },
    jobs::{Compile, TOOL_VARIABLES},
    sys::host::file_id,
};

/// Variables that the driver, or the dynamic loader, reads.
const DRIVER_VARIABLES: &[&str] = &[
    "PATH",
    "HOME",
    "LD_*",
    "COMPILER_PATH",
    "LIBRARY_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "OBJC*",
    "CLANG_*",
    "CCC_*",
    "RC_DEBUG_*",
    "LLVM_*",
    "ROCM_PATH",
    "HIP_PATH",
    "HIP_DEVICE_LIB_PATH",
    "AMDGPU_DEVICE_*",
    "CUDA_PATH",
];

/// The driver turns the values of these options into absolute paths.
const DRIVER_PATHS: &[&str] = &["-B", "--prefix", "--config", "--config-system-dir", "--config-user-dir"];
const STATED_DIRECTORY: &[&str] =
    &["-ffile-compilation-dir=", "-fdebug-compilation-dir=", "-fdebug-compilation-dir"];

pub fn of(compile: &Compile) -> Digest {
    let words = args(compile).flat_map(Arg::words);
    surroundings("command", compile).words(words).word(working_directory(compile)).finish()
}

/// The key that the command has in any directory, and the directories that this leaves out.
pub fn portable(compile: &Compile, hasher: &FileHasher) -> Option<(Digest, Location)> {
    if may_depend_on_working_directory(compile) {
        return None;
    }
    let mut location = Location::new(working_directory(compile));
    let mut key = surroundings("portable command", compile);
    for arg in args(compile) {
        let named =
            |names: &[&'static str]| names.iter().find_map(|name| Some((*name, arg.value_of(&[name])?)));
        key = if let Some(source) = arg.input() {
            // With the source's code in the key, many files of one name do not push each other out.
            key.bytes(location.take_file(source)).bytes(hasher.source(source.as_ref())?.1.code.digest)
        } else if let Some((name, dir)) = named(SEARCH_DIRS) {
            key.bytes(name).bytes(location.take_dir(dir))
        } else if let Some((name, header)) = named(FORCED_HEADERS) {
            key.bytes(name).bytes(location.take_file(header))
        } else if let Some((name, map)) = named(PREFIX_MAPS) {
            let (old, new) = split_map(map)?;
            if name == "-ffile-prefix-map=" {
                // A pass gets this option as two maps. The anchor is taken twice here too, or `Provenance::add_pass`
                // would take the second for one that the driver has added.
                location.take_dir(old);
            }
            key.bytes(name).bytes(location.take_dir(old)).word(new)
        } else if let Some((name, _)) =
            named(OUTPUT).or(named(&["-MF"])).or(named(&["-MT", "-MQ"])
                .filter(|(_, target)| compile.invocation.output.as_deref() == Some(target)))
        {
            key.bytes(name)
        } else {
            key.words(arg.words())
        };
    }
    let recipe = compile.plan.id_recipe.iter();
    Some((
        recipe
            .fold(key, |key, recipe| key.bytes(recipe.command).bytes([recipe.sources.is_empty().into()]))
            .finish(),
        location,
    ))
}

/// Whether the jobs may have a path that the driver has made from the working directory, or that equals the working
/// directory. An entry could not tell whether such a path moves with it.
fn may_depend_on_working_directory(compile: &Compile) -> bool {
    let values = |names| compile.args.iter().filter_map(move |arg| arg.value_of(names)).map(Path::new);
    let mut searched =
        ["PATH", "COMPILER_PATH"].iter().filter_map(|name| compile.variable(name)).flat_map(env::split_paths);
    values(DRIVER_PATHS).any(Path::is_relative)
        || searched.any(|dir| dir.is_relative())
        || values(STATED_DIRECTORY).any(|dir| dir == working_directory(compile))
}

/// The arguments that the keys cover. An ID that rocwrap has chosen is left out, since it follows from the other
/// arguments and from files in the entry's manifest.
pub fn args<'a>(compile: &'a Compile) -> impl Iterator<Item = &'a Arg> {
    compile.args.iter().filter(|arg| compile.plan.id_recipe.is_none() || !arg.starts_with("-cuid="))
}

pub fn variables(compile: &Compile) -> Vec<OsString> {
    [DRIVER_VARIABLES, TOOL_VARIABLES].iter().flat_map(|names| compile.variables(names)).collect()
}

/// Starts a key with all that it covers but the arguments and the working directory.
fn surroundings(kind: &str, compile: &Compile) -> Key {
    let plan = compile.plan;
    let is_native = plan.args.iter().any(|word| word.as_bytes().ends_with(b"=native"));
    Key::new(kind).word(&plan.program).words(&plan.stdout).words(variables(compile)).words(if is_native {
        processor()
    } else {
        Vec::new()
    })
}

/// The working directory by the name that clang gives it. Bazel's is `/proc/self/cwd` in every sandbox.
pub fn working_directory<'a>(compile: &'a Compile) -> &'a Path {
    let shows_real_paths = args::has(&compile.args, &["-fdiagnostics-absolute-paths"]);
    let stated =
        compile.variable("PWD").map(Path::new).filter(|path| path.is_absolute() && !shows_real_paths);
    let cwd = &compile.host.cwd;
    stated.filter(|path| path == cwd || file_id(path) == file_id(".")).unwrap_or(cwd)
}

/// The lines of `/proc/cpuinfo` that decide what `-march=native` means. Machines with different processors may mount
/// one cache directory.
fn processor() -> Vec<String> {
    let lines = File::open("/proc/cpuinfo")
        .into_iter()
        .flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    let fields = ["vendor_id", "cpu family", "model", "stepping", "flags", "Features", "CPU ", "cpu\t"];
    lines
        .take_while(|line| !line.is_empty())
        .filter(|line| fields.iter().any(|field| line.starts_with(field)))
        .collect()
}
