//! The parts of a bitcode module through which it can depend on one processor, or on where it was compiled.

use super::{
    bitcode::{
        self, ALIAS, ATTRIBUTE_GROUP_BLOCK, BLOCK_COUNT, C_STRING, CONSTANTS_BLOCK, FUNCTION, FUNCTION_BLOCK,
        GUID_LIST, INDIRECT_FUNCTION, INLINE_ASSEMBLY, INTEGER, MODULE_ASSEMBLY, MODULE_BLOCK, MODULE_HASH,
        STRING, STRING_TABLE_BLOCK, VARIABLE,
    },
    bitstream::{Bitstream, Block, Item, Record},
    span::InMemory,
};

/// In an attribute group, the number 4 starts a string attribute with a value.
const PROCESSOR_KEY: &[u8] = b"\x04target-cpu\0";

#[derive(Default)]
pub struct Outline {
    /// The value of each `target-cpu` attribute, and the bit at which it starts.
    pub processors: Vec<(Vec<u8>, u64)>,
    /// The names of the functions and variables, defined or not.
    pub names: Vec<Vec<u8>>,
    pub assembly: Vec<Vec<u8>>,
    /// The integers among the module's own constants.
    pub integers: Vec<i64>,
    /// Whether the module has a hash of itself, from which ThinLTO builds the names of symbols.
    pub has_hash: bool,
    /// Whether the module has GUIDs, the hashes of its symbols' names that LLVM 23 and later store for LTO.
    pub has_guids: bool,
    /// The constant strings, or `None` if any is too long to be read whole.
    pub strings: Option<Vec<Vec<u8>>>,
}

impl Outline {
    /// Returns `None` unless the file is one whole module.
    pub fn read(file: &[u8]) -> Option<Self> {
        let source = InMemory(Some(file).filter(|file| file.starts_with(bitcode::MAGIC))?);
        let (mut stream, mut top) = Bitstream::new(source.span());
        let (mut outline, mut name_ranges) = (Self { strings: Some(Vec::new()), ..Self::default() }, None);
        loop {
            let Item::Block(mut block) = stream.next(&mut top).ok()?? else { return None };
            match block.id {
                MODULE_BLOCK if name_ranges.is_some() => return None,
                MODULE_BLOCK => name_ranges = Some(outline.read_module(&mut stream, block)?),
                STRING_TABLE_BLOCK => {
                    let table = file.get(stream.next_record(&mut block).ok()??.blob_start as usize / 8..)?;
                    let name = |(start, length)| Some(table.get(start..)?.get(..length)?.to_vec());
                    outline.names = name_ranges?.into_iter().map(name).collect::<Option<_>>()?;
                    stream.skip(&block);
                    return (stream.position() / 8 == file.len() as u64).then_some(outline);
                }
                _ => stream.skip(&block),
            }
        }
    }

    /// Returns the start and length of each name in the string table.
    fn read_module(&mut self, stream: &mut Bitstream, mut module: Block) -> Option<Vec<(usize, usize)>> {
        let mut name_ranges = Vec::new();
        while let Some(item) = stream.next(&mut module).ok()? {
            match item {
                Item::Block(block) if block.id == ATTRIBUTE_GROUP_BLOCK => {
                    self.read_attributes(stream, block)?
                }
                Item::Block(block) if block.id == CONSTANTS_BLOCK => {
                    self.integers = self.read_constants(stream, block)?;
                }
                Item::Block(block) if block.id == FUNCTION_BLOCK => self.read_function(stream, block)?,
                Item::Block(block) => stream.skip(&block),
                Item::Record(record) => match (record.code, &record.operands[..]) {
                    (VARIABLE | FUNCTION | ALIAS | INDIRECT_FUNCTION, &[start, length, ..]) => {
                        name_ranges.push((start as usize, length as usize));
                    }
                    (MODULE_ASSEMBLY, _) => self.assembly.push(whole_text(record)?),
                    (GUID_LIST, _) => self.has_guids = true,
                    (code, _) => self.has_hash |= code == MODULE_HASH,
                },
            }
        }
        Some(name_ranges)
    }

    fn read_attributes(&mut self, stream: &mut Bitstream, mut groups: Block) -> Option<()> {
        while let Some(group) = stream.next_record(&mut groups).ok()? {
            let operands = group.operands.clone();
            let text = whole_text(group)?;
            for at in memchr::memmem::find_iter(&text, PROCESSOR_KEY) {
                let start = at + PROCESSOR_KEY.len();
                // The value's position is counted back from the record's end. LLVM writes each operand in pieces of
                // six bits, five of which hold the number.
                let bits = |value: &u64| u64::from((value | 1).ilog2() / 5 + 1) * 6;
                let position =
                    stream.position().checked_sub(operands.get(start..)?.iter().map(bits).sum())?;
                self.processors.push((text[start..].split(|byte| *byte == 0).next()?.to_vec(), position));
            }
        }
        Some(())
    }

    /// Reads a function's constants, and skips the instructions that follow them.
    fn read_function(&mut self, stream: &mut Bitstream, mut function: Block) -> Option<()> {
        loop {
            match stream.next(&mut function).ok()? {
                Some(Item::Record(record)) if record.code == BLOCK_COUNT => {}
                Some(Item::Block(block)) if block.id == CONSTANTS_BLOCK => {
                    _ = self.read_constants(stream, block)?
                }
                _ => break,
            }
        }
        stream.skip(&function);
        Some(())
    }

    /// Records the block's strings and inline assembly, and returns its integers.
    fn read_constants(&mut self, stream: &mut Bitstream, mut constants: Block) -> Option<Vec<i64>> {
        let mut integers = Vec::new();
        while let Some(record) = stream.next_record(&mut constants).ok()? {
            match (record.code, &record.operands[..]) {
                (INTEGER, &[value]) => integers.push(bitcode::signed(value)),
                (STRING | C_STRING, _) => match (&mut self.strings, whole_text(record)) {
                    (Some(strings), Some(string)) => strings.push(string),
                    _ => self.strings = None,
                },
                // The operands are the type, the flags, the length of the text, and then the text.
                (INLINE_ASSEMBLY, &[_, _, length, ..]) => {
                    self.assembly.push(whole_text(record)?.get(3..)?.get(..length as usize)?.to_vec());
                }
                _ => {}
            }
        }
        Some(integers)
    }
}

fn whole_text(record: Record) -> Option<Vec<u8>> {
    record.is_whole().then(|| bitcode::text(record))
}
