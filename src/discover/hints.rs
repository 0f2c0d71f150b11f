//! What the config, the command line and the environment say about where parts are.

use std::{ffi::OsStr, fmt::Display};

use camino::Utf8PathBuf;

use super::Toolchain;
use crate::{
    args::{self, Arg},
    config::Config,
    error::{Error, Result},
    host::Host,
    pin::Pin,
};

pub const ROCM_FLAG: &[&str] = &["--rocm-path"];
pub const HIP_FLAG: &[&str] = &["--hip-path"];
pub const BITCODE_FLAGS: &[&str] = &["--rocm-device-lib-path", "--hip-device-lib-path"];
pub const GCC_FLAGS: &[&str] = &["--gcc-install-dir", "--gcc-toolchain"];

#[derive(Clone, Debug)]
pub struct Hint {
    pub path: Utf8PathBuf,
    /// The key, flag or variable.
    pub origin: String,
}

/// For each part the config wins over a flag, and a flag over a variable.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// HIP's root comes before ROCm's; they differ only where an install is split.
    pub roots: Vec<Hint>,
    pub clang: Option<Hint>,
    pub bitcode: Option<Hint>,
    pub runtime_dir: Option<Hint>,
    pub host_compiler: Option<Hint>,
    pub gcc: Option<Hint>,
}

impl Hint {
    pub(super) fn wrong(&self, why: impl Display) -> Error {
        Error::new(format!("{} names {}, but {why}", self.origin, self.path))
            .remedy(format!("correct or remove {}", self.origin))
    }

    /// `rocwrap env` points variables at a generated root. They mean the install behind it.
    fn behind_root(self, part: fn(Toolchain) -> Option<Utf8PathBuf>) -> Option<Self> {
        match self.path.ancestors().take(3).find_map(Pin::of_root) {
            Some(pin) => part(pin.toolchain).filter(|path| path.exists()).map(|path| Self { path, ..self }),
            None => Some(self),
        }
    }
}

impl Hints {
    pub fn gather(config: &Config, args: &[Arg], host: &Host) -> Result<Self> {
        let hint = |path: &OsStr, origin: &str| {
            Ok::<_, Error>(Hint { path: host.absolute(path)?, origin: origin.to_owned() })
        };
        let key = |name: &str, path: Option<Utf8PathBuf>| {
            path.map(|path| Hint { path, origin: format!("{name} ({})", config.origin(name)) })
        };
        let flag = |names: &[&str]| {
            let name =
                args.iter().rev().find_map(|arg| names.iter().find(|name| arg.value_of(&[name]).is_some()));
            name.zip(args::last_value(args, names).filter(|path| !path.is_empty()))
                .map(|(name, path)| hint(path, name))
                .transpose()
        };
        let variable = |name: &str| host.var(name).map(|path| hint(path, name)).transpose();

        let tiers = [
            [key("toolchain.rocm", config.rocm.clone()), None],
            [flag(HIP_FLAG)?, flag(ROCM_FLAG)?],
            [variable("HIP_PATH")?, variable("ROCM_PATH")?.map(first_of_list)],
            [variable("HIP_ROCCLR_HOME")?.filter(|legacy| legacy.path.join("include/hip").exists()), None],
        ];
        let roots = tiers.into_iter().find(|tier| tier.iter().any(Option::is_some)).unwrap_or_default();
        let clang = key("toolchain.llvm", config.llvm.clone()).or(variable("HIP_CLANG_PATH")?);
        let bitcode = key("toolchain.bitcode", config.bitcode.clone())
            .or(flag(BITCODE_FLAGS)?)
            .or(variable("DEVICE_LIB_PATH")?)
            .or(variable("HIP_DEVICE_LIB_PATH")?);
        // A configured install is whole: variables that are left from another do not reach into it.
        let from_config_or_flag = |hint: &Hint| config.rocm.is_none() || !hint.origin.ends_with("_PATH");
        Ok(Self {
            roots: roots
                .into_iter()
                .flatten()
                .filter_map(|hint| hint.behind_root(|real| Some(real.hip?.root)))
                .collect(),
            clang: clang
                .filter(from_config_or_flag)
                .and_then(|hint| hint.behind_root(|real| Some(real.clang?.path))),
            bitcode: bitcode
                .filter(from_config_or_flag)
                .and_then(|hint| hint.behind_root(|real| Some(real.bitcode?.dir))),
            runtime_dir: variable("HIP_LIB_PATH")?.filter(from_config_or_flag),
            host_compiler: key("toolchain.host_compiler", config.host_compiler.clone().map(Into::into)),
            gcc: flag(&GCC_FLAGS[..1])?.or(flag(GCC_FLAGS)?),
        })
    }
}

/// Tensile's users set ROCM_PATH to several directories, joined by colons.
fn first_of_list(hint: Hint) -> Hint {
    let first = hint.path.as_str().split(':').map(Utf8PathBuf::from).find(|path| path.exists());
    Hint { path: first.filter(|_| !hint.path.exists()).unwrap_or(hint.path), ..hint }
}
