//! Asks the compilers which directories they search for headers by default. The toolchain has to declare
//! them, because Bazel rejects a compile that reads a header from any other absolute path.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;

use crate::{
    cmdline::run,
    context::Context,
    error::{Error, Result},
    sys::{host::Host, paths},
    toolchain::pin::Pin,
    wrapper::{persona::crosstool, rewrite::Draft},
};

/// Variables that are hidden from the compilers. Bazel's actions do not get the three search paths, and
/// `LANGUAGE` would translate the output that is parsed here.
const UNSET: &[&str] = &["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LANGUAGE"];

/// Runs an empty C, C++ and HIP compile as the generated toolchain would, and returns every search directory.
pub fn ask(pin: &Pin, host: &Host, flags: &[&str]) -> Result<BTreeSet<Utf8PathBuf>> {
    let mut context = Context::load(host.clone())?;
    context.pin = Some(pin.clone());
    // `-nogpuinc` saves the time to parse HIP's headers, but also keeps their directory out of clang's
    // answer, so `dirs` starts with that directory.
    let side = if context.targets()?.is_some() { "-nogpulib" } else { "--cuda-host-only" };
    let mut dirs = vec![pin.toolchain.hip()?.include_dir()];
    for language in [&["-xc"][..], &["-xc++"], &["-xhip", "-nogpuinc", side]] {
        let words = flags.iter().chain(language).chain(&["-fsyntax-only", "-v", "/dev/null"]);
        dirs.extend(search_path(Draft::new(words.map(Into::into).collect()), &context)?);
    }
    // With a sanitizer on, clang's dependency file names an ignore list in the resource directory.
    let clangs = pin.toolchain.clang.iter().chain(&pin.toolchain.host_clang);
    dirs.extend(clangs.filter_map(|clang| clang.resource_dir.clone()));
    // A dependency file may name a directory with its links resolved or not, so both forms are declared.
    // Bazel removes each `..` from the text alone, as `tidied` does.
    let spellings =
        |dir: &Utf8PathBuf| [paths::tidied(dir.as_ref()).try_into().ok(), dir.canonicalize_utf8().ok()];
    Ok(dirs.iter().filter(|dir| dir.is_absolute()).flat_map(spellings).flatten().collect())
}

fn search_path(draft: Draft, context: &Context) -> Result<Vec<Utf8PathBuf>> {
    let plan = crosstool::plan(draft, context)?;
    let mut command = run::command(&plan)?;
    UNSET.iter().fold(command.env("LC_ALL", "C"), |command, name| command.env_remove(name));
    let output = command.output().map_err(|error| Error::io("run", &plan.program, error))?;
    let text = String::from_utf8_lossy(&output.stderr);
    let lists = text.split(" search starts here:\n").skip(1);
    let dirs: Vec<Utf8PathBuf> = lists
        .flat_map(|list| list.lines().map_while(|line| line.strip_prefix(' ')))
        .map(Into::into)
        .collect();
    if output.status.success() && !dirs.is_empty() {
        return Ok(dirs);
    }
    let errors: String =
        text.lines().filter(|line| line.contains("error:")).flat_map(|line| ["\n  ", line]).collect();
    Err(Error::new(format!(
        "{} did not list its include directories ({}){errors}",
        plan.program.display(),
        output.status
    ))
    .remedy(format!("run it to see why: {}", String::from_utf8_lossy(&plan.shell_line()))))
}
