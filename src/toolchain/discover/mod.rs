//! Finds an install's parts by reading files. The search starts no process, so it can run on every call. Only
//! `support` runs clang, to explain a failure.

mod bitcode;
mod clang;
mod code_object;
mod find_gcc;
mod gcc;
mod hints;
mod hip;
mod layout;
mod pair;
mod program;
mod rejection;
mod support;
mod toolchain;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::{
    bitcode::Bitcode,
    clang::Clang,
    gcc::{Gcc, HostCompiler},
    hints::{BITCODE_FLAGS, GCC_FLAGS, GCC_INSTALL_FLAG, HIP_FLAG, Hint, Hints, ROCM_FLAG},
    hip::Hip,
    rejection::{Flaw, Rejection},
    toolchain::{Located, Part, Rejected, Toolchain},
};
use self::{
    layout::{IN_PREFIX, ROOTS},
    pair::Named,
};
use crate::{
    error::{Error, Result},
    sys::{
        glob,
        host::{Host, file_id},
    },
};

/// Finds the toolchain to use. Only a wrong hint is an error; a part that is missing is left as `None`.
pub fn toolchain(hints: &Hints, host: &Host) -> Result<Toolchain> {
    let mut toolchain = rocm(hints, host).map_err(|error| with_installs(error, host))?;
    toolchain.find_lld(host);
    toolchain.find_gcc(hints, host)?;
    Ok(toolchain)
}

/// Every install that is found without a hint, the preferred one first.
pub fn installs(host: &Host) -> Vec<Hip> {
    let mut found: Vec<Hip> = Vec::new();
    for hip in usual_roots(host).filter_map(|(root, origin)| Hip::at(&root, origin).ok()) {
        if !found.iter().any(|earlier| file_id(&earlier.root) == file_id(&hip.root)) {
            found.push(hip);
        }
    }
    found
}

fn with_installs(error: Error, host: &Host) -> Error {
    let list: String =
        installs(host).iter().map(|hip| format!("\n  {} (HIP {})", hip.root, hip.version_text())).collect();
    let found = if list.is_empty() {
        "\nno other install was found".into()
    } else {
        format!("\nthe installs found are:{list}")
    };
    Error { cause: error.cause + &found, ..error }
}

fn rocm(hints: &Hints, host: &Host) -> Result<Toolchain> {
    let named = Named::check(hints.clang.as_ref(), hints.bitcode.as_ref(), host)?;
    let mut toolchain = if hints.roots.is_empty() {
        search(&named, host)
    } else {
        from_named_roots(&hints.roots, &named, host)?
    };
    if let Some(hint) = &hints.runtime_dir
        && let Some(path) = glob::expand(&hint.path, "libamdhip64.so*").pop()
    {
        toolchain.runtime = Some(Located { path, origin: hint.origin.clone() });
    }
    Ok(toolchain)
}

fn from_named_roots(hints: &[Hint], named: &Named, host: &Host) -> Result<Toolchain> {
    if let Some(hint) = hints.iter().find(|hint| !hint.path.is_dir()) {
        return Err(hint.wrong("there is no such directory"));
    }
    let first = &hints[0];
    // Up to ROCm 5, HIP_PATH was the directory `hip` in the root.
    let outer = first
        .path
        .parent()
        .filter(|_| first.path.ends_with("hip"))
        .and_then(|root| Hip::at(root, &first.origin).ok());
    let hip =
        outer.map_or_else(|| Hip::at(&first.path, &first.origin), Ok).map_err(|why| first.wrong(why))?;
    Ok(assemble(hip, hints.get(1).map(|hint| hint.path.as_path()), named, host))
}

/// Returns the first complete install, else the first with HIP's headers, else a toolchain with only a compiler.
fn search(named: &Named, host: &Host) -> Toolchain {
    let around_clang =
        named.clangs.iter().take(1).flat_map(|clang| clang.bin_dir().ancestors().skip(1).take(4));
    let around_clang = around_clang
        .filter(|root| root.join("include/hip").exists())
        .map(|root| (root.to_owned(), "the named clang's prefix"));
    let mut passed_over = Toolchain::default();
    let mut best: Option<Toolchain> = None;
    for (root, origin) in around_clang.chain(usual_roots(host)) {
        // /usr/local always exists, and is no candidate unless it has something of HIP.
        if root.ends_with("usr/local") && !root.join("include/hip").exists() {
            continue;
        }
        let Ok(hip) = Hip::at(&root, origin).map_err(|why| passed_over.reject(Part::Hip, &root, why)) else {
            continue;
        };
        let candidate = assemble(hip, None, named, host);
        if candidate.is_complete() {
            best = Some(candidate);
            break;
        }
        passed_over.reject(Part::Hip, root, "its clang, bitcode or runtime library is missing");
        best.get_or_insert(candidate);
    }
    let mut toolchain = best.unwrap_or_else(|| {
        let mut bare = Toolchain::default();
        bare.find_compiler(&[&host.system_path("/usr")], named, host);
        bare.reject(Part::Hip, host.system_path("/"), format!("none in {}", ROOTS.join(", ")));
        bare
    });
    toolchain.rejected.append(&mut passed_over.rejected);
    toolchain
}

fn assemble(hip: Hip, second_root: Option<&Utf8Path>, named: &Named, host: &Host) -> Toolchain {
    let mut toolchain = Toolchain::default();
    let roots: Vec<_> = [Some(hip.root.as_path()), second_root].into_iter().flatten().collect();
    toolchain.find_compiler(&roots, named, host);
    toolchain.runtime = hip::runtime(&hip.root).map(|path| Located { path, origin: "HIP's root".into() });
    if toolchain.runtime.is_none() {
        toolchain.reject(
            Part::Runtime,
            &hip.root,
            format!("no libamdhip64.so is in {}", layout::LIBRARIES.join(", ")),
        );
    }
    Toolchain { hip: Some(hip), ..toolchain }
}

/// The directories that exist and may be a root, each with the reason to look there.
fn usual_roots(host: &Host) -> impl Iterator<Item = (Utf8PathBuf, &'static str)> {
    let variable = |name: &'static str| Some((Utf8PathBuf::from(host.var(name)?.to_str()?), name));
    // /usr is on every PATH, so a hipcc there is no sign of preference.
    let hipcc = host
        .on_path("hipcc")
        .take_while(|path| path != "/usr/bin/hipcc")
        .find_map(|path| program::resolve(&path, host).ok());
    let hipcc_prefix = hipcc
        .and_then(|path| Some((path.parent()?.parent()?.to_owned(), "hipcc on PATH")))
        .filter(|(prefix, _)| prefix != "/usr");
    let prefixes = ["VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(variable)
        .chain(hipcc_prefix)
        .map(|prefix| (prefix, IN_PREFIX));
    let systems = variable("EPREFIX")
        .into_iter()
        .chain([(host.system_path("/"), "the usual places")])
        .map(|system| (system, ROOTS));
    prefixes.chain(systems).flat_map(|((base, origin), patterns)| {
        patterns.iter().flat_map(move |pattern| glob::expand(&base, pattern)).map(move |root| (root, origin))
    })
}
