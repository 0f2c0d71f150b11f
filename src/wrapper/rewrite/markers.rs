//! Drops the macros that rocwrap's CMake files put into commands. They are messages to the build tool
//! or to rocwrap, and no object depends on them.

use super::{Draft, Facts};
use crate::{
    cmdline::args::{self, Arg},
    error::Result,
    target::{self, Item},
};

/// The CMake toolchain file defines this macro as a digest of the pinned settings, so that commands change when
/// the settings do.
const PIN: &str = "-DROCWRAP_PIN=";
/// The `hip-lang` package defines this as the `HIP_ARCHITECTURES` of what is being built.
const ARCHITECTURES: &str = "-DROCWRAP_HIP_ARCHITECTURES=";

pub fn apply(_: &Facts, draft: &mut Draft) -> Result<()> {
    draft.remove("this macro is only a marker from rocwrap's CMake files", |arg| {
        arg.starts_with(PIN) || arg.starts_with(ARCHITECTURES)
    });
    Ok(())
}

pub fn is_from_toolchain_file(args: &[Arg]) -> bool {
    args.iter().any(|arg| arg.starts_with(PIN))
}

/// Returns the `HIP_ARCHITECTURES` of what is being built, or `None` unless the command comes from CMake's HIP
/// language.
pub fn cmake_architectures(args: &[Arg]) -> Option<Vec<Item>> {
    // The property may also be `OFF`, which gives an empty list.
    Some(
        target::parse_items(&args::last_value(args, &[ARCHITECTURES])?.to_string_lossy()).unwrap_or_default(),
    )
}
