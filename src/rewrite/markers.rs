//! Drops the macros that rocwrap's CMake files put into commands. They are messages to the build tool
//! or to rocwrap, and no object depends on them.

use super::{Draft, Facts};
use crate::{args::Arg, error::Result};

/// The toolchain file defines this as a digest of the settings, so that commands change when they do.
const PIN: &str = "-DROCWRAP_PIN=*";
/// The `hip-lang` package defines this where the compiler's name would otherwise make it hipcc.
const HIP_LANGUAGE: &str = "-DROCWRAP_HIP_LANGUAGE";

pub fn apply(_: &Facts, draft: &mut Draft) -> Result<()> {
    draft.remove("it is there for the build system, and no object depends on it", |arg| {
        arg.matches_any(&[PIN, HIP_LANGUAGE])
    });
    Ok(())
}

pub fn is_from_toolchain_file(args: &[Arg]) -> bool {
    args.iter().any(|arg| arg.matches(PIN))
}

pub fn is_from_cmake_hip_language(args: &[Arg]) -> bool {
    args.iter().any(|arg| arg.is(HIP_LANGUAGE))
}
