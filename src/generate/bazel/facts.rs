//! Writes `facts.bzl`, the only place where the Starlark learns anything about this machine.

use std::env::consts::ARCH;

use camino::{Utf8Path, Utf8PathBuf};

use super::{include_dirs, quote::quoted};
use crate::{
    error::{Error, Result},
    generate::{Setup, Tree},
    sys::host::Host,
    toolchain::{discover::Toolchain, packages, pin},
};

const COMPILER: &str = "bin/rocwrap-crosstool";
const TOOLS: &[&str] = &["ar", "cpp", "dwp", "gcov", "ld", "nm", "objcopy", "objdump", "strip"];

/// Adds `facts.bzl`, and the files that it declares as inputs of the toolchain.
pub fn add(tree: &mut Tree, host: &Host, setup: &Setup) -> Result<()> {
    let inputs = add_inputs(tree);
    let toolchain = &tree.pin().toolchain;
    let is_clang = toolchain.host_compiler()?.is_clang;
    // These flags stop the compiler from resolving the sandbox's links, so that a dependency file spells each
    // path as Bazel did. Only GCC knows the second.
    let path_flags =
        &["-no-canonical-prefixes", "-fno-canonical-system-headers"][..if is_clang { 1 } else { 2 }];
    let cpu = match ARCH {
        "x86_64" => "k8",
        "powerpc64" => "ppc",
        other => other,
    };
    let fields = [
        ("cpu", quoted(cpu)?),
        ("platform", quoted(&format!("linux_{}", if cpu == "k8" { ARCH } else { cpu }))?),
        ("compiler", quoted(if is_clang { "clang" } else { "gcc" })?),
        ("inputs", list(inputs)?),
        ("tools", tools(toolchain, host)?),
        ("defines", list(&setup.defines)?),
        ("path_flags", list(path_flags)?),
        ("include_directories", list(include_dirs::ask(tree.pin(), host, path_flags)?)?),
    ];
    let fields: String = fields.iter().map(|(name, value)| format!("    {name} = {value},\n")).collect();
    tree.file(
        "facts.bzl",
        format!("\"\"\"Written by `rocwrap generate bazel`.\"\"\"\n\nFACTS = struct(\n{fields})\n"),
    );
    Ok(())
}

/// Adds the files that Bazel treats as inputs of every action, and returns their paths. Links to the real
/// compilers are among them: after an upgrade Bazel then runs the actions again, and rocwrap can report that
/// the toolchain has to be generated again.
fn add_inputs(tree: &mut Tree) -> Vec<Utf8PathBuf> {
    tree.wrapper(COMPILER);
    tree.pin_in("bin");
    let mut inputs = vec![COMPILER.into(), Utf8Path::new("bin").join(pin::FILE_NAME)];
    let mut files: Vec<_> =
        tree.pin().files().filter_map(|file| Some((file.canonicalize_utf8().ok()?, file.clone()))).collect();
    files.sort();
    files.dedup_by(|next, kept| next.0 == kept.0);
    for (index, (_, file)) in files.into_iter().enumerate() {
        let link = Utf8PathBuf::from(format!("compilers/{index}"));
        tree.link(&link, file);
        inputs.push(link);
    }
    inputs
}

fn tools(toolchain: &Toolchain, host: &Host) -> Result<String> {
    let mut rows = format!("        \"gcc\": {},\n", quoted(COMPILER)?);
    for name in TOOLS {
        let path = match find_tool(name, toolchain, host) {
            Some(path) => path,
            None if *name == "ar" => {
                return Err(Error::new("found no `ar` beside the compilers, in /usr/bin or on PATH")
                    .remedy(packages::install_hint(host, "binutils")));
            }
            // Bazel demands a path for every tool, though most builds run none of these but `ar`.
            None => "/bin/false".into(),
        };
        rows += &format!("        \"{name}\": {},\n", quoted(path.as_str())?);
    }
    Ok(format!("{{\n{rows}    }}"))
}

fn find_tool(name: &str, toolchain: &Toolchain, host: &Host) -> Option<Utf8PathBuf> {
    let beside_gcc = toolchain.gcc.iter().flat_map(|gcc| {
        let names = [format!("{}-{name}", gcc.triple()), name.to_owned()];
        names.into_iter().filter_map(|name| Some(gcc.driver.as_ref()?.with_file_name(name)))
    });
    beside_gcc
        .chain([Utf8Path::new("/usr/bin").join(name)])
        .chain(host.on_path(name))
        .chain(toolchain.clang.iter().filter_map(|clang| clang.tool(&format!("llvm-{name}"))))
        .find(|path| path.is_file())
}

fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> Result<String> {
    let rows = items.into_iter().map(|item| Ok(format!("        {},\n", quoted(item.as_ref())?)));
    Ok(format!("[\n{}    ]", rows.collect::<Result<String>>()?))
}
