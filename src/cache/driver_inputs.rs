//! What the driver looked at to choose its jobs. While that stays the same, it need not be asked again.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::manifest::{AbsentFiles, FileHasher, InputManifest};
use crate::{
    jobs::{Compile, Graph, is_elf, listing::labelled, options::PassOptions},
    sys::host::file_id,
};

const DIRECTORY_OPTIONS: &[&str] = &["-B", "--prefix", "--config-system-dir", "--config-user-dir"];
const ROCM_OPTIONS: &[&str] = &["--rocm-path", "--hip-path"];
/// The driver looks for each of these tools all along PATH, and first under a name that starts with the triple.
const TOOL_ENDINGS: &[&str] = &[
    "ld",
    "clang-offload-bundler",
    "clang-offload-packager",
    "llvm-offload-binary",
    "clang-linker-wrapper",
    "objcopy",
];
const MAX_CONFIG_FILES: usize = 100;

/// Returns `None` if the driver's answer rests on something that cannot be watched.
pub fn driver_inputs(graph: &Graph, compile: &Compile, hasher: &FileHasher) -> Option<InputManifest> {
    let (program, clang) = (&compile.plan.program, &graph.jobs.first()?.program);
    let is_link = file_id(program) == file_id(clang);
    let is_clang_itself = is_link || is_link_of_a_wheel(program);
    let asks_the_gpu = compile.args.iter().any(|arg| {
        arg.value_of(&["--offload-arch"]).is_some_and(|list| list.as_bytes().contains_str("native"))
    });
    if !is_clang_itself || asks_the_gpu {
        return None;
    }
    let values = |names| compile.args.iter().filter_map(move |arg| arg.value_of(names)).map(PathBuf::from);
    let mut files = config_files(&graph.notes)?;
    files.extend((!is_link).then(|| program.clone()));
    let mut dirs: BTreeSet<_> = values(DIRECTORY_OPTIONS).collect();
    dirs.extend(compile.variable("COMPILER_PATH").into_iter().flat_map(std::env::split_paths));
    // Where the driver looks for a newer GCC, for libc++, and for the choice of gcc-config.
    dirs.extend(["/usr/lib/gcc", "/usr/include/c++", "/usr/local/include/c++"].map(PathBuf::from));
    files.extend(fs::read_dir("/etc/env.d/gcc").into_iter().flatten().flatten().map(|entry| entry.path()));
    for root in values(ROCM_OPTIONS) {
        files.extend(["share/hip/version", "bin/.hipVersion"].map(|file| root.join(file)));
    }
    for pass in graph.passes() {
        let pass = PassOptions::new(pass, graph.scratch()).ok()?;
        let is_gcc = |dir: &&Path| dir.parent().and_then(Path::file_name) == Some(OsStr::new("gcc"));
        dirs.extend(
            pass.search_dirs.iter().filter_map(|dir| dir.ancestors().find(is_gcc)).map(Path::to_owned),
        );
        let bitcode = pass.data_files.iter().filter(|file| file.extension() == Some(OsStr::new("bc")));
        dirs.extend(bitcode.filter_map(|file| file.parent()).map(Path::to_owned));
    }
    let mut manifest = InputManifest::default();
    files.iter().try_for_each(|file| manifest.add_path(file, hasher))?;
    manifest.add_absent_files(AbsentFiles::any_in(dirs, hasher)?);
    let path = compile.variable("PATH").into_iter().flat_map(std::env::split_paths).collect();
    manifest.add_absent_files(AbsentFiles::ending_in(TOOL_ENDINGS, path, hasher)?);
    Some(manifest)
}

/// A wheel cannot hold links, so TheRock's wheels have a small program in the place of each. That program runs the
/// link's target with the same arguments, and is recognised here by its error message.
fn is_link_of_a_wheel(program: &Path) -> bool {
    const MAX_BYTES: u64 = 64 << 10;
    program.metadata().is_ok_and(|metadata| metadata.len() < MAX_BYTES)
        && fs::read(program).is_ok_and(|bytes| {
            is_elf(program) && bytes.contains_str("could not find path component of main program")
        })
}

/// The config files in use, and those that they include with `@FILE`.
fn config_files(notes: &[u8]) -> Option<BTreeSet<PathBuf>> {
    let mut unread: Vec<_> = labelled(notes, "Configuration file: ").collect();
    let mut files = BTreeSet::new();
    while let Some(file) = unread.pop() {
        let text = fs::read_to_string(&file).ok().filter(|_| files.len() < MAX_CONFIG_FILES)?;
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        for word in lines.flat_map(str::split_whitespace) {
            if let Some(name) = word.strip_prefix('@') {
                unread.push(file.with_file_name(name.trim_start_matches("<CFGDIR>/")));
            } else if word.contains('@') || word.contains("--config") || word.contains("native") {
                return None;
            }
        }
        files.insert(file);
    }
    Some(files)
}
