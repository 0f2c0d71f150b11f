//! Keeps link-time optimisation from mixing GCC's and clang's intermediate code, which neither
//! compiler's linker plugin reads for the other.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::Path,
};

use super::{Draft, Driver, Facts};
use crate::{
    cmdline::{
        args::{self, Arg},
        paths::PREFIX_MAPS,
    },
    error::{Error, Result},
};

pub const LINKER: &[&str] = &["-fuse-ld=", "--ld-path"];
/// These flags of clang work only with its LTO, so a command that has one keeps `-flto`.
const NEED_LTO: &[&str] = &["-fwhole-program-vtables", "-fvirtual-function-elimination", "-fsanitize=cfi*"];

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let contents = facts.link_contents(draft)?;
    let wanted = facts.context.config.keep_lto || draft.has_match(NEED_LTO);
    let beside_gcc = facts.is_hip() || facts.driver == Driver::Hip || contents.gcc_lto.is_some();
    if beside_gcc && !wanted && contents.llvm_lto.is_none() {
        draft.remove("machine code links with either compiler, and LLVM bitcode only with clang", |arg| {
            is_lto(arg) || arg.matches_any(&["-flto-jobs=*", "-ffat-lto-objects"])
        });
    }
    if let Some(object) = &contents.llvm_lto
        && !draft.args.iter().any(is_lto)
    {
        draft.append(&format!("{object} is LLVM bitcode"), ["-flto"]);
    }
    let lacks_llvm_plugin = facts.is_link()
        && draft.args.iter().any(is_lto)
        && !["lib", "lib64"].iter().any(|lib| facts.clang.prefix().join(lib).join("LLVMgold.so").exists());
    match &contents.gcc_lto {
        Some(object) if lacks_llvm_plugin => {
            Err(slim(object, "only lld can do this clang's LTO, and lld cannot do GCC's"))
        }
        Some(object) => add_gcc_plugin(facts, draft, object),
        None => {
            if lacks_llvm_plugin && linker(draft).is_none_or(|name| !name.ends_with("lld")) {
                draft.append("this LLVM has no LLVMgold.so for other linkers", ["-fuse-ld=lld"]);
            }
            Ok(())
        }
    }
}

fn is_lto(arg: &Arg) -> bool {
    arg.matches_any(&["-flto", "-flto=*"])
}

pub fn linker(draft: &Draft) -> Option<String> {
    args::last_value(&draft.args, LINKER).map(|name| name.to_string_lossy().into_owned())
}

/// Adds GCC's LTO plugin to the link, as g++ would. Without it, the linker would leave out the code of `object`.
fn add_gcc_plugin(facts: &Facts, draft: &mut Draft, object: &str) -> Result<()> {
    let gcc = facts.toolchain.gcc.as_ref();
    let parts = gcc.and_then(|gcc| {
        Some((gcc.driver.as_ref()?, gcc.internal("liblto_plugin.so")?, gcc.internal("lto-wrapper")?))
    });
    let (driver, plugin, wrapper) =
        parts.ok_or_else(|| slim(object, "the host GCC's LTO plugin was not found"))?;
    let why = format!(
        "{object} holds only GCC's intermediate code, which needs GCC's plugin and a linker that loads it"
    );
    if linker(draft).is_none_or(|name| name.ends_with("lld")) {
        draft.remove(&why, |arg| arg.value_of(LINKER).is_some());
        draft.append(&why, ["-fuse-ld=bfd"]);
    }
    // The plugin tells GCC through this file how the linker has resolved each symbol.
    let output = facts.invocation.output.clone().filter(|path| !Path::new(path).starts_with("/dev"));
    let mut resolutions = output.unwrap_or("a.out".into());
    resolutions.push(".rocwrap.res");
    draft.plan.temporary_file = Some(resolutions.clone().into());
    let resolutions = args::joined("-plugin-opt=-fresolution=", resolutions);
    let options = ["-plugin".into(), plugin.into(), format!("-plugin-opt={wrapper}").into(), resolutions];
    draft.append(&why, options.into_iter().flat_map(|option| [OsString::from("-Xlinker"), option]));
    draft.set_env(&why, "COLLECT_GCC", Some(driver.into()));
    // With LTO, GCC generates the debug information during the link, so the link needs the prefix maps too.
    let maps = draft.args.iter().filter(|arg| arg.value_of(PREFIX_MAPS).is_some()).map(Arg::word);
    let options: Vec<_> = ["-flto=auto".as_ref()].into_iter().chain(maps).map(in_quotes).collect();
    draft.set_env(&why, "COLLECT_GCC_OPTIONS", Some(OsString::from_vec(options.join(&b' '))));
    Ok(())
}

/// Quotes a word for `COLLECT_GCC_OPTIONS`, in which GCC accepts only single quotes.
fn in_quotes(word: &OsStr) -> Vec<u8> {
    let parts: Vec<_> = word.as_bytes().split(|&byte| byte == b'\'').collect();
    [b"'", &parts.join(&br"'\''"[..])[..], b"'"].concat()
}

fn slim(object: &str, obstacle: &str) -> Error {
    Error::new(format!(
        "{object} holds only GCC's intermediate code, which this link would leave out: {obstacle}"
    ))
    .remedy("compile it with -ffat-lto-objects, or without -flto")
}
