//! Extracts the content of a bitcode module that decides a link's result. The source's path, and the hashes and
//! offsets that follow from it, are left out, so that the same code from another directory gives the same cache
//! key.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::{
    bitcode::{self, CONSTANTS_BLOCK, GUID_LIST, INTEGER, MODULE_BLOCK, MODULE_HASH, STRING_TABLE_BLOCK},
    bitstream::{Bitstream, Block, Item, Record},
    span::InMemory,
};

/// These two blocks, and the record that holds the first one's offset, only index the rest of the file. They are
/// left out.
const FUNCTION_INDEX_BLOCK: u64 = 14;
const SYMBOL_TABLE_BLOCK: u64 = 25;
const FUNCTION_INDEX_OFFSET: u64 = 13;
const SOURCE_PATH: u64 = 16;

struct Reader<'a> {
    file: &'a [u8],
    stream: Bitstream<'a>,
    content: Vec<u8>,
    source_path: Vec<u8>,
    guids: HashMap<u64, u64>,
    number_of_guid: &'a mut dyn FnMut(u64) -> u64,
}

/// Returns bytes to be hashed; they are not valid bitcode. From release 23, LLVM stores a GUID for each symbol: a
/// hash of its name and, for a static symbol, of the source's path. Each GUID is replaced by what `number_of_guid`
/// gives for it.
pub fn read(file: &[u8], number_of_guid: &mut dyn FnMut(u64) -> u64) -> Option<Vec<u8>> {
    let source = InMemory(file);
    let (stream, mut top) = Bitstream::new(source.span());
    let (content, source_path, guids) = Default::default();
    let mut reader = Reader { file, stream, content, source_path, guids, number_of_guid };
    loop {
        let Item::Block(mut block) = reader.stream.next(&mut top).ok()?? else { return None };
        match block.id {
            MODULE_BLOCK => reader.read_module(block)?,
            SYMBOL_TABLE_BLOCK => reader.stream.skip(&block),
            STRING_TABLE_BLOCK => {
                // LLVM appends the source's path to the string table for the symbol table's use, so the path is cut
                // out below.
                let start = reader.stream.next_record(&mut block).ok()??.blob_start as usize / 8;
                // The zeroes after the table are padding and the block's end mark, and their number depends on the
                // path's length.
                let table = file.get(start..)?;
                let table = &table[..table.rfind_not_byteset(b"\0")? + 1];
                let (names, rest) = table.rsplit_once_str(&reader.source_path).unwrap_or((table, b""));
                return Some([&reader.content, names, rest].concat());
            }
            _ => reader.copy(&block)?,
        }
    }
}

impl Reader<'_> {
    fn read_module(&mut self, mut module: Block) -> Option<()> {
        while let Some(item) = self.stream.next(&mut module).ok()? {
            match item {
                Item::Block(block) if block.id == FUNCTION_INDEX_BLOCK => self.stream.skip(&block),
                Item::Block(block) if block.id == CONSTANTS_BLOCK && !self.guids.is_empty() => {
                    self.read_constants(block)?
                }
                Item::Block(block) => self.copy(&block)?,
                Item::Record(record) if record.code == FUNCTION_INDEX_OFFSET => {}
                // A module for ThinLTO is refused, because its link builds symbol names from the module's path and
                // hash.
                Item::Record(record) if record.code == MODULE_HASH => return None,
                Item::Record(record) if record.code == SOURCE_PATH => {
                    self.source_path = bitcode::text(record)
                }
                Item::Record(record) if record.code == GUID_LIST => {
                    let guids = record.operands.chunks_exact(2).map(|halves| halves[0] << 32 | halves[1]);
                    let numbers = guids
                        .filter(|guid| *guid != 0)
                        .map(|guid| *self.guids.entry(guid).or_insert_with(|| (self.number_of_guid)(guid)));
                    let operands = numbers.collect();
                    self.add(Record { operands, ..record })?;
                }
                Item::Record(record) => self.add(record)?,
            }
        }
        Some(())
    }

    fn read_constants(&mut self, mut constants: Block) -> Option<()> {
        while let Some(mut record) = self.stream.next_record(&mut constants).ok()? {
            if let (INTEGER, &[value]) = (record.code, &record.operands[..])
                && let Some(number) = self.guids.get(&(bitcode::signed(value) as u64))
            {
                record = Record { code: u64::MAX, operands: vec![*number], ..record };
            }
            self.add(record)?;
        }
        Some(())
    }

    fn add(&mut self, record: Record) -> Option<()> {
        (record.is_whole() && record.blob_start == 0).then_some(())?;
        let head = [record.code, record.operands.len() as u64, record.bytes.len() as u64];
        self.content.extend(head.iter().chain(&record.operands).flat_map(|number| number.to_le_bytes()));
        self.content.extend(record.bytes);
        Some(())
    }

    /// Adds a block's bytes unparsed. A block's content starts at a 32-bit boundary, so those bytes do not depend
    /// on what precedes the block.
    fn copy(&mut self, block: &Block) -> Option<()> {
        let start = self.stream.position() as usize / 8;
        self.stream.skip(block);
        let bytes = self.file.get(start..self.stream.position() as usize / 8)?.to_vec();
        self.add(Record { code: u64::MAX - 1 - block.id, bytes, ..Record::default() })
    }
}
