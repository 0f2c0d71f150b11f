//! The checksums of source files in a bitcode module's debug information.

use std::ops::Range;

use super::{
    bitcode::{BLOCK_COUNT, FUNCTION_BLOCK, METADATA_BLOCK, enter_module},
    bitstream::{Bitstream, Block, Item, METADATA_STRINGS},
    span::InMemory,
    stamps::{Checksum, parse_checksum},
};

const FILE: u64 = 16;
/// These records name metadata nodes, attach them or index them. Each record with another code defines one node,
/// and so takes one number.
const NOT_NODES: [u64; 6] = [4, 6, 10, 36, 38, 39];
const MD5: u64 = 1;

struct Reader<'a> {
    bitcode: &'a [u8],
    stream: Bitstream<'a>,
    /// One entry for each numbered item of metadata, which for a string is its range in the file. The items of the
    /// function being read follow those of the module.
    items: Vec<Option<Range<u64>>>,
    checksums: Vec<Checksum>,
}

/// Returns the MD5 of each source file in the debug information, or `None` if the bitcode cannot be read.
pub fn checksums(bitcode: &[u8]) -> Option<Vec<Checksum>> {
    let source = InMemory(bitcode);
    let (stream, module) = enter_module(source.span()).ok()?;
    Reader { bitcode, stream, items: Vec::new(), checksums: Vec::new() }.read_module(module)
}

impl Reader<'_> {
    fn read_module(mut self, mut module: Block) -> Option<Vec<Checksum>> {
        while let Some(item) = self.stream.next(&mut module).ok()? {
            match item {
                Item::Block(block) if block.id == METADATA_BLOCK => self.read_metadata(block)?,
                Item::Block(block) if block.id == FUNCTION_BLOCK && !self.checksums.is_empty() => {
                    self.read_function(block)?
                }
                Item::Block(block) => self.stream.skip(&block),
                Item::Record(_) => {}
            }
        }
        Some(self.checksums)
    }

    /// Reads the metadata that only this function uses, which LLVM stores before the function's instructions.
    fn read_function(&mut self, mut function: Block) -> Option<()> {
        let of_module = self.items.len();
        loop {
            match self.stream.next(&mut function).ok()? {
                Some(Item::Record(record)) if record.code == BLOCK_COUNT => {}
                Some(Item::Block(block)) if block.id == METADATA_BLOCK => self.read_metadata(block)?,
                Some(Item::Block(block)) => self.stream.skip(&block),
                _ => break,
            }
        }
        self.items.truncate(of_module);
        self.stream.skip(&function);
        Some(())
    }

    fn read_metadata(&mut self, mut metadata: Block) -> Option<()> {
        while let Some(record) = self.stream.next_record(&mut metadata).ok()? {
            // A record refers to an item by its index plus one, since 0 means none.
            if let (FILE, &[_, _, _, MD5, number, ..]) = (record.code, &record.operands[..]) {
                let range = self.items.get((number as usize).checked_sub(1)?)?.clone()?;
                self.checksums
                    .push(parse_checksum(self.bitcode.get(range.start as usize..range.end as usize)?)?);
            }
            match record.code {
                METADATA_STRINGS => {
                    self.items.extend(self.stream.string_ranges(&record).ok()?.into_iter().map(Some))
                }
                code if NOT_NODES.contains(&code) => {}
                _ => self.items.push(None),
            }
        }
        Some(())
    }
}
