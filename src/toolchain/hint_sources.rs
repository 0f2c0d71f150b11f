//! Gathers what the config, the command line and the environment say about where parts are.

use std::ffi::OsStr;

use camino::Utf8PathBuf;

use crate::{
    cmdline::args::Arg,
    config::Config,
    error::{Error, Result},
    sys::host::Host,
    toolchain::{
        discover::{BITCODE_FLAGS, GCC_FLAGS, GCC_INSTALL_FLAG, HIP_FLAG, Hint, Hints, ROCM_FLAG, Toolchain},
        pin::Pin,
    },
};

/// Whether `gather` reads this argument.
pub fn is_path_flag(arg: &Arg) -> bool {
    [ROCM_FLAG, HIP_FLAG, BITCODE_FLAGS, GCC_FLAGS].iter().any(|names| arg.value_of(names).is_some())
}

/// Collects the hints. For each part the config wins over a flag, and a flag over a variable.
pub fn gather(config: &Config, args: &[Arg], host: &Host) -> Result<Hints> {
    let hint = |path: &OsStr, origin: &str| {
        Ok::<_, Error>(Hint { path: host.absolute(path)?, origin: origin.to_owned() })
    };
    let key = |name: &str, path: Option<Utf8PathBuf>| {
        path.map(|path| Hint { path, origin: format!("{name} ({})", config.origin(name)) })
    };
    let flag = |names: &[&str]| {
        let read = |arg| names.iter().find_map(|name| Some((name, Arg::value_of(arg, &[name])?)));
        let last = args.iter().rev().find_map(read);
        last.filter(|(_, path)| !path.is_empty()).map(|(name, path)| hint(path, name)).transpose()
    };
    let variable = |name: &str| host.var(name).map(|path| hint(path, name)).transpose();

    // If the config names the install, variables for single parts are ignored: they may be left over from
    // another install.
    let part_variable = |name: &str| if config.rocm.is_some() { Ok(None) } else { variable(name) };

    let tiers = [
        [key("toolchain.rocm", config.rocm.clone()), None],
        [flag(HIP_FLAG)?, flag(ROCM_FLAG)?],
        [variable("HIP_PATH")?, variable("ROCM_PATH")?.map(first_of_list)],
        [variable("HIP_ROCCLR_HOME")?.filter(|legacy| legacy.path.join("include/hip").exists()), None],
    ];
    let roots = tiers.into_iter().find(|tier| tier.iter().any(Option::is_some)).unwrap_or_default();
    let clang = key("toolchain.llvm", config.llvm.clone()).or(part_variable("HIP_CLANG_PATH")?);
    let bitcode = key("toolchain.bitcode", config.bitcode.clone())
        .or(flag(BITCODE_FLAGS)?)
        .or(part_variable("DEVICE_LIB_PATH")?)
        .or(part_variable("HIP_DEVICE_LIB_PATH")?);
    Ok(Hints {
        roots: roots
            .into_iter()
            .flatten()
            .filter_map(|hint| behind_root(hint, |real| Some(real.hip?.root)))
            .collect(),
        clang: clang.and_then(|hint| behind_root(hint, |real| Some(real.clang?.path))),
        bitcode: bitcode.and_then(|hint| behind_root(hint, |real| Some(real.bitcode?.dir))),
        runtime_dir: part_variable("HIP_LIB_PATH")?,
        host_compiler: key("toolchain.host_compiler", config.host_compiler.clone().map(Into::into)),
        gcc: flag(GCC_INSTALL_FLAG)?.or(flag(GCC_FLAGS)?),
    })
}

/// Takes the first directory that exists from a list. Tensile's users set ROCM_PATH to several, joined by
/// colons.
fn first_of_list(hint: Hint) -> Hint {
    let first = hint.path.as_str().split(':').map(Utf8PathBuf::from).find(|path| path.exists());
    Hint { path: first.filter(|_| !hint.path.exists()).unwrap_or(hint.path), ..hint }
}

/// Translates a hint that points into a generated root, as the variables of `rocwrap env` do, to the real part
/// behind that root. The hint is dropped if that part is gone.
fn behind_root(hint: Hint, part: fn(Toolchain) -> Option<Utf8PathBuf>) -> Option<Hint> {
    match Pin::covering(&hint.path) {
        Some(pin) => part(pin.toolchain).filter(|path| path.exists()).map(|path| Hint { path, ..hint }),
        None => Some(hint),
    }
}
