//! `__oclc_ISA_version`, the one constant of the device libraries that differs between twins.

use std::{fs, ops::RangeInclusive, path::Path};

use bstr::ByteSlice;

use crate::{objfile::outline::Outline, source_text::words::words_with};

pub const NAME: &str = "__oclc_ISA_version";
/// The device library's definition. Clang never writes `local_unnamed_addr` itself, and drops it if the source as much
/// as declares the constant.
const DEFINITION: &str = "\n@__oclc_ISA_version = internal local_unnamed_addr addrspace(4) constant i32 ";

/// The version that a library defines, if it defines nothing else.
pub fn of_library(path: &Path) -> Option<u32> {
    let outline = Outline::read(&fs::read(path).ok()?)?;
    let is_plain = outline.names == [NAME.as_bytes()] && outline.assembly.is_empty();
    // The variable's value is numbered before the constants of the module's flags.
    u32::try_from(*outline.integers.first().filter(|_| is_plain)?).ok()
}

/// The IR before the library's value, the value, and the IR after it.
pub fn split(ir: &[u8]) -> Option<(&[u8], u32, &[u8])> {
    let (before, rest) = ir.split_at(ir.find(DEFINITION)? + DEFINITION.len());
    let (value, after) = rest.split_at(rest.find_byte(b',')?);
    Some((before, value.to_str().ok()?.parse().ok()?, after))
}

/// Whether the source declares or defines the constant, so that its value in the IR cannot be told or replaced.
pub fn is_the_sources_own(ir: &[u8]) -> bool {
    ir.contains_str(NAME) && split(ir).is_none()
}

/// The versions for which every comparison in the IR comes out as it does now.
pub fn equivalent(ir: &[u8]) -> RangeInclusive<u32> {
    // No processor has the version 0.
    let Some((before, own, after)) = split(ir) else {
        return if is_the_sources_own(ir) { 0..=0 } else { 0..=u32::MAX };
    };
    let is_used_earlier = before[..before.len() - DEFINITION.len()].contains_str(NAME);
    let Some(bounds) = bounds(after).filter(|_| !is_used_earlier) else { return own..=own };
    let (below, above): (Vec<_>, Vec<_>) = bounds.into_iter().partition(|bound| *bound <= own.into());
    let clamp = |bound: i64| bound.clamp(0, i32::MAX.into()) as u32;
    clamp(below.into_iter().max().unwrap_or(0))..=clamp(above.into_iter().min().unwrap_or(i64::MAX) - 1)
}

/// Each value at which a comparison's result may change. Returns `None` if the version is used in any other way.
fn bounds(ir: &[u8]) -> Option<Vec<i64>> {
    let mut bounds = Vec::new();
    for at in ir.find_iter(NAME) {
        let start = ir[..at].rfind_byte(b'\n')? + 1;
        let line = ir[start..].lines().next()?.to_str().ok()?.trim_start();
        if line.starts_with("uselistorder ") {
            continue;
        }
        let (loaded, source) = line.split_once(" = load i32, ")?;
        let pointers = ["ptr addrspace(4) @", "i32 addrspace(4)* @"];
        pointers.iter().find(|pointer| source.starts_with(&format!("{pointer}{NAME},")))?;
        let function = &ir[ir[..at].rfind("\ndefine ")?..at + ir[at..].find("\n}\n")?];
        add_bounds(function, loaded, 0, &mut bounds)?;
    }
    Some(bounds)
}

/// Follows the uses of `value`, which is the version plus `offset`.
fn add_bounds(function: &[u8], value: &str, offset: i64, bounds: &mut Vec<i64>) -> Option<()> {
    let name = value.strip_prefix('%')?.as_bytes();
    let is_use = |[before, word, after]: &[&[u8]; 3]| {
        before.ends_with(b"%") && *word == name && !after.starts_with(b" = ")
    };
    for [before, ..] in words_with(function, name).filter(is_use) {
        let mut lines =
            function[before.rfind_byte(b'\n')? + 1..].lines().map(|line| line.to_str().unwrap_or_default());
        let words: Vec<_> = lines.next()?.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let words: Vec<_> =
            words.into_iter().filter(|word| !matches!(*word, "samesign" | "nsw" | "nuw")).collect();
        let version_at = |number: &str| Some(number.parse::<i64>().ok()? - offset);
        match words[..] {
            ["uselistorder", ..] => {}
            [result, "=", "freeze", "i32", _] => add_bounds(function, result, offset, bounds)?,
            // Only one sum is followed, so that no chain can be long or circular.
            [result, "=", "add", "i32", _, number] if offset == 0 => {
                let added = version_at(number).filter(|added| (1..1 << 30).contains(&added.abs()))?;
                bounds.push(-added);
                add_bounds(function, result, added, bounds)?;
            }
            [_, "=", "icmp", predicate, "i32", _, number] => {
                let bound = version_at(number)?;
                bounds.extend((!matches!(predicate, "sgt" | "ugt" | "sle" | "ule")).then_some(bound));
                bounds.extend((!matches!(predicate, "slt" | "ult" | "sge" | "uge")).then_some(bound + 1));
            }
            ["switch", "i32", _, "label", _, "["] => {
                for case in lines.map_while(|line| line.trim_start().strip_prefix("i32 ")) {
                    let bound = version_at(case.split(',').next()?)?;
                    bounds.extend([bound, bound + 1]);
                }
            }
            _ => return None,
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_range_ends_at_the_nearest_comparison() {
        for (uses, range) in [
            ("%2 = icmp slt i32 %1, 9000\n%3 = icmp samesign ult i32 %1, 11000", 9000..=10999),
            ("%2 = icmp sgt i32 %1, 10301\n%10 = add i32 %11, 1", 0..=10301),
            ("%2 = icmp eq i32 %1, 10303", 0..=10302),
            (
                "%2 = freeze i32 %1\nswitch i32 %2, label %3 [\ni32 10300, label %4\ni32 10305, label %4\n]",
                10301..=10304,
            ),
            ("%2 = add nsw i32 %1, -10300\n%3 = icmp ult i32 %2, 4", 10300..=10303),
            ("%2 = icmp slt i32 %1, 9000\nret i32 %1", 10301..=10301),
            ("%2 = icmp slt i32 9000, %1", 10301..=10301),
            ("store ptr addrspace(4) @__oclc_ISA_version, ptr %0", 10301..=10301),
        ] {
            let load = format!("%1 = load i32, ptr addrspace(4) @{NAME}, align 4");
            let ir = format!("{DEFINITION}10301, align 4\ndefine i32 @f() {{\n{load}\n{uses}\n}}\n");
            assert_eq!(equivalent(ir.as_bytes()), range, "{uses}");
        }
    }
}
