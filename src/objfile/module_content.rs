//! What a link takes from a bitcode module, without the parts that only say where and under which names it was made.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::{
    bitcode::{self, CONSTANTS_BLOCK, GUID_LIST, INTEGER, MODULE_BLOCK, MODULE_HASH, STRING_TABLE_BLOCK},
    bitstream::{Bitstream, Block, Item, Record},
    span::InMemory,
};

/// These two blocks, and the record of their position, are indices into the rest.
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

/// The result is for a key only. From release 23, LLVM stores a GUID for each symbol, which is a hash of its name and
/// for a static one of the source's path. Each is replaced by its number.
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
                // The symbol table has added the source's path to the names.
                let start = reader.stream.next_record(&mut block).ok()??.blob_start as usize / 8;
                // Zeroes fill the table's last word, and end the block.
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
                // ThinLTO builds names from the module's path and hash.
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

    /// A block starts at a whole word, so its bytes do not depend on what comes before it.
    fn copy(&mut self, block: &Block) -> Option<()> {
        let start = self.stream.position() as usize / 8;
        self.stream.skip(block);
        let bytes = self.file.get(start..self.stream.position() as usize / 8)?.to_vec();
        self.add(Record { code: u64::MAX - 1 - block.id, bytes, ..Record::default() })
    }
}
