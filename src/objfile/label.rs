//! The text by which a container or a code object's metadata names a target.

use super::span::{Parsed, Span};
use crate::target::Target;

/// Returns the target that follows AMD's triple in a label such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`.
/// Older compilers leave out the triple's empty fourth field, and with it one hyphen; LLVM 24 writes `unknown`
/// there.
pub fn target_in(label: &str) -> Option<&str> {
    Some(label.split_once("-amd-amdhsa")?.1.trim_start_matches("-unknown").trim_start_matches('-'))
}

pub fn parse_target(text: &str, found_in: Span) -> Parsed<Target> {
    let not_a_target = |_| found_in.damage(0, format!("{text:?} is not a GPU target"));
    text.parse().map_err(not_a_target)
}
