//! An LLVM module. Device bitcode (`-fgpu-rdc`) has kernels and a target; host bitcode (`-flto`)
//! carries its GPU code as the initial value of a variable in a named section.

use std::collections::{HashMap, HashSet};

use super::{
    bitstream::{Bitstream, Block, Item, Record},
    module_flags,
    span::{InMemory, Parsed, Span, printable},
};
use crate::{
    objfile::model::{Code, Form},
    sys::text::numbers,
    target::Target,
};

pub const MAGIC: &[u8] = b"BC\xc0\xde";

pub const MODULE_BLOCK: u64 = 8;
pub const ATTRIBUTE_GROUP_BLOCK: u64 = 10;
pub const CONSTANTS_BLOCK: u64 = 11;
pub const FUNCTION_BLOCK: u64 = 12;
pub const METADATA_BLOCK: u64 = 15;
pub const STRING_TABLE_BLOCK: u64 = 23;

// These are the codes of records in a module's block.
pub const MODULE_ASSEMBLY: u64 = 4;
const SECTION_NAME: u64 = 5;
pub const VARIABLE: u64 = 7;
pub const FUNCTION: u64 = 8;
pub const ALIAS: u64 = 14;
pub const INDIRECT_FUNCTION: u64 = 15;
pub const MODULE_HASH: u64 = 17;
pub const GUID_LIST: u64 = 20;

// These are the codes of records in a block of constants.
const SET_CONSTANT_TYPE: u64 = 1;
const ZERO: u64 = 2;
pub const INTEGER: u64 = 4;
pub const STRING: u64 = 8;
pub const C_STRING: u64 = 9;
pub const INLINE_ASSEMBLY: u64 = 30;

/// A function's block starts with a record of this code, which counts its basic blocks.
pub const BLOCK_COUNT: u64 = 1;
const KERNEL_CALLING_CONVENTION: u64 = 91;

#[derive(Default)]
pub struct Module {
    /// This is `None` for host code, and for device libraries, which suit every target.
    target: Option<Target>,
    pub kernels: u64,
    /// The contents of the variables in the sections that were asked for.
    pub embedded: Vec<(&'static str, Vec<u8>)>,
}

impl Module {
    /// Describes the module as one target's code. `label`, the target that its container names, wins over the
    /// module's own. Returns `None` if neither names a target.
    pub fn code(&self, label: Option<Target>, span: Span) -> Option<Code> {
        let target = label.or_else(|| self.target.clone())?;
        Some(Code { target, form: Form::Bitcode, version: None, kernels: Some(self.kernels), size: span.len })
    }
}

/// Reads a module's target and kernel count, and the contents of the variables that it places in `sections`.
pub fn read(span: Span, sections: &[&'static str]) -> Parsed<Module> {
    let (mut stream, block) = enter_module(span)?;
    read_module(&mut stream, block, sections)
}

/// Returns a stream at the start of the file's first module, and that module's block.
pub(super) fn enter_module(span: Span) -> Parsed<(Bitstream, Block)> {
    let (mut stream, mut top) = Bitstream::new(span);
    loop {
        match stream.next(&mut top)? {
            Some(Item::Block(block)) if block.id == MODULE_BLOCK => return Ok((stream, block)),
            Some(Item::Block(block)) => stream.skip(&block),
            _ => return Err(span.damage(0, "the bitcode holds no module")),
        }
    }
}

/// The major version of the LLVM that wrote a file, from the name such as "LLVM21.1.8" at its start.
pub fn producer(start: &[u8]) -> Option<u32> {
    let source = InMemory(Some(start).filter(|start| start.starts_with(MAGIC))?);
    let (mut stream, mut top) = Bitstream::new(source.span());
    let Item::Block(mut identification) = stream.next(&mut top).ok()?? else { return None };
    let name = text(stream.next_record(&mut identification).ok()??);
    numbers(str::from_utf8(name.strip_prefix(b"LLVM")?).ok()?).first().copied()
}

fn read_module(stream: &mut Bitstream, mut block: Block, wanted: &[&'static str]) -> Parsed<Module> {
    let mut module = Module::default();
    let mut sections = Vec::new();
    // LLVM numbers the globals and then the constants in order, and a variable refers to its initial value by
    // that number.
    let mut next_value = 0;
    let (mut wanted_values, mut zeros) = (HashMap::new(), HashSet::new());
    while let Some(item) = stream.next(&mut block)? {
        // Callers ask for no section when the module lies in a container. The container's label then has the
        // features, so they need not be read from the metadata.
        let needs_features = module.target.is_some() && !wanted.is_empty();
        match item {
            Item::Block(mut groups) if groups.id == ATTRIBUTE_GROUP_BLOCK => {
                while let Some(group) = stream.next_record(&mut groups)? {
                    module.target = module.target.or_else(|| attribute_target(&text(group)));
                }
            }
            Item::Block(mut constants)
                if constants.id == CONSTANTS_BLOCK && (needs_features || !wanted_values.is_empty()) =>
            {
                while let Some(constant) = stream.next_record(&mut constants)? {
                    if constant.code != SET_CONSTANT_TYPE {
                        zeros.extend((constant.code == ZERO).then_some(next_value));
                        let section = wanted_values.remove(&next_value);
                        module.embedded.extend(section.map(|it| (it, constant.bytes)));
                        next_value += 1;
                    }
                }
            }
            Item::Block(metadata) if metadata.id == METADATA_BLOCK && needs_features => {
                if let Some(target) = &mut module.target {
                    module_flags::read_features(stream, metadata, &zeros, target)?;
                }
            }
            Item::Block(other) => stream.skip(&other),
            Item::Record(record) if record.code == SECTION_NAME => {
                let name = text(record);
                sections.push(wanted.iter().copied().find(|it| it.as_bytes() == name));
            }
            Item::Record(Record { code, operands, .. }) => {
                match (code, operands.as_slice()) {
                    // The numbers of the value and of the section count from 1, since 0 means that there is
                    // none.
                    (VARIABLE, &[_, _, _, _, value @ (1..), _, _, section @ (1..), ..]) => {
                        let section = sections.get(section as usize - 1).copied().flatten();
                        wanted_values.extend(section.map(|it| (value - 1, it)));
                    }
                    // The operand after the calling convention is 0 for a definition, and 1 for a declaration.
                    (FUNCTION, [_, _, _, KERNEL_CALLING_CONVENTION, 0, ..]) => module.kernels += 1,
                    _ => {}
                }
                if matches!(code, VARIABLE | FUNCTION | ALIAS | INDIRECT_FUNCTION) {
                    next_value += 1;
                }
            }
        }
    }
    Ok(module)
}

/// Decodes the operand of an `INTEGER` record, whose lowest bit is the sign.
pub fn signed(operand: u64) -> i64 {
    let magnitude = (operand >> 1) as i64;
    if operand & 1 == 0 { magnitude } else { -magnitude }
}

/// Returns a record's operands as text, each as one byte.
pub fn text(record: Record) -> Vec<u8> {
    let narrow = |value| u8::try_from(value).unwrap_or(u8::MAX);
    let operands = record.operands.into_iter().map(narrow);
    operands.chain(record.bytes).collect()
}

/// The target that a group of function attributes names, if it is a GPU.
fn attribute_target(group: &[u8]) -> Option<Target> {
    let value = |key: &[u8]| {
        let mut strings = group.split(|&byte| byte == 0);
        // Each key is preceded by the byte 4, which marks a string attribute with a value.
        strings.find(|string| string.ends_with(key))?;
        strings.next().map(printable)
    };
    let mut name = value(b"\x04target-cpu").filter(|it| it.starts_with("gfx"))?;
    for feature in value(b"\x04target-features").unwrap_or_default().split(',') {
        if let Some((sign, feature @ ("sramecc" | "xnack"))) = feature.split_at_checked(1) {
            name.extend([":", feature, sign]);
        }
    }
    name.parse().ok()
}
