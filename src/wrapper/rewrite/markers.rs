//! Drops the macros that rocwrap's CMake files put into commands. They are messages to the build tool
//! or to rocwrap, and no object depends on them.

use super::{Draft, Facts};
use crate::{
    cmdline::args::{self, Arg},
    error::Result,
    target::{self, Item},
};

/// The toolchain file defines this as a digest of the settings, so that commands change when they do.
const PIN: &str = "-DROCWRAP_PIN=";
/// The `hip-lang` package defines this as the `HIP_ARCHITECTURES` of what is being built.
const ARCHITECTURES: &str = "-DROCWRAP_HIP_ARCHITECTURES=";

pub fn apply(_: &Facts, draft: &mut Draft) -> Result<()> {
    draft.remove("it is there for the build system, and no object depends on it", |arg| {
        arg.starts_with(PIN) || arg.starts_with(ARCHITECTURES)
    });
    Ok(())
}

pub fn is_from_toolchain_file(args: &[Arg]) -> bool {
    args.iter().any(|arg| arg.starts_with(PIN))
}

/// `None` unless the command comes from CMake's HIP language.
pub fn cmake_architectures(args: &[Arg]) -> Option<Vec<Item>> {
    // The property may also be OFF.
    Some(
        target::parse_items(&args::last_value(args, &[ARCHITECTURES])?.to_string_lossy()).unwrap_or_default(),
    )
}
