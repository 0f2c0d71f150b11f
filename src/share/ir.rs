//! Reads and rewrites the parts of a module's text that belong to one processor.

use bstr::ByteSlice;

use super::{assembly, isa_version, launch_bounds};
use crate::jobs::ir::{self, ASSEMBLY_OFFSET, IrSummary};

pub const IMAGE_INTRINSICS: &str = "llvm.amdgcn.image.";
const PROCESSOR_ATTRIBUTE: &str = "\"target-cpu\"=\"";
/// Clang's and HIP's headers define these in every GPU pass. They and the library functions that they call compile
/// for any processor.
const ALWAYS_DEFINED: [&str; 4] =
    ["@__cxa_pure_virtual(", "@__cxa_deleted_virtual(", "@__assert_fail(", "@__assertfail("];
const LIBRARY_PREFIX: &str = "__ockl_";

/// `has_use_lists` says that the text has all that the rest of the compile depends on.
pub fn summarise(text: &[u8], processor: &str, has_use_lists: bool) -> IrSummary {
    let stripped = ir::split_at_embedded_module(text).map(|[before, _, after]| [before, after].concat());
    let text = ir::module(stripped.as_deref().unwrap_or(text));
    let has_other_processor = processors(text).any(|(_, name)| name != processor.as_bytes());
    let mut statements = text.find_iter(" asm ").map(|at| ir::string(text[at..].split_once_str("\"")?.1));
    IrSummary {
        digest: has_use_lists.then(|| digest(text)),
        isa_versions: isa_version::equivalent(text),
        may_name_processor: has_other_processor
            || assembly::PROCESSOR_SYMBOLS.iter().any(|symbol| text.contains_str(symbol))
            || statements.any(|statement| statement.is_none_or(|text| assembly::may_name_processor(&text))),
        has_inline_assembly: text.contains_str(ASSEMBLY_OFFSET),
        uses_images: text.contains_str(IMAGE_INTRINSICS),
        is_bounded: launch_bounds::make_register_count_irrelevant(text),
        is_empty: text.lines().all(is_inert),
    }
}

/// The position and the value of each function's processor attribute. No string of data can look like one, since its
/// quotes would be escaped.
fn processors(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let starts = text.find_iter(PROCESSOR_ATTRIBUTE).map(|at| at + PROCESSOR_ATTRIBUTE.len());
    starts.map(|start| (start, text[start..].split_str("\"").next().unwrap_or_default()))
}

fn digest(text: &[u8]) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    ir::without_offsets(&retarget(text, "", Some(0))).into_iter().for_each(|part| _ = hasher.update(part));
    hasher.finalize().into()
}

/// The text that the front end would have made for another processor of the family, with that one's library.
pub fn retarget(text: &[u8], processor: &str, isa_version: Option<u32>) -> Vec<u8> {
    let (mut renamed, mut copied) = (Vec::with_capacity(text.len()), 0);
    for (start, name) in processors(text) {
        renamed.extend_from_slice(&text[copied..start]);
        renamed.extend_from_slice(processor.as_bytes());
        copied = start + name.len();
    }
    renamed.extend_from_slice(&text[copied..]);
    match isa_version::split(&renamed).zip(isa_version) {
        Some(((before, _, after), version)) => [before, version.to_string().as_bytes(), after].concat(),
        None => renamed,
    }
}

/// Whether a line has none of the source's own code, and needs no symbol from elsewhere and no shared memory.
fn is_inert(line: &[u8]) -> bool {
    match line.split_str(" ").next().unwrap_or_default() {
        b"define" if line.starts_with(b"define internal ") => {
            // Clang names every function, so one that has only a number is the library's too.
            let name = line.split_once_str("@").unwrap_or_default().1;
            name.starts_with_str(LIBRARY_PREFIX) || name.first().is_some_and(u8::is_ascii_digit)
        }
        b"define" => {
            line.starts_with(b"define weak ") && ALWAYS_DEFINED.iter().any(|name| line.contains_str(name))
        }
        b"declare" => line.contains_str(" @llvm."),
        b"module" => false,
        [b'@', ..] => ![" external ", " extern_weak ", " addrspace(3) ", " alias ", " ifunc "]
            .iter()
            .any(|word| line.contains_str(word)),
        _ => true,
    }
}

/// Whether each name with a number after a dot is in the IR already. LLVM makes a new name unique with a counter
/// that the IR does not hold, so a compile that starts from IR would give such a name another number.
pub fn has_every_numbered_name(text: &[u8], names: &[Vec<u8>]) -> bool {
    let mut numbered = names.iter().flat_map(|name| {
        let parts: Vec<_> = name.split_str(".").collect();
        let is_number = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
        let pairs = parts.windows(2).filter(|pair| is_number(pair[1]));
        // In the section name `.rodata.str1.1`, the numbers are sizes.
        pairs
            .filter(|pair| !matches!(pair[0], b"str1" | b"str2" | b"str4"))
            .map(|pair| pair.join(&b'.'))
            .collect::<Vec<_>>()
    });
    let is_whole = |at: usize| !text.get(at).is_some_and(u8::is_ascii_digit);
    numbered.all(|name| text.find_iter(&name).any(|at| is_whole(at + name.len())))
}
