//! LLVM's bitstream encoding: nested blocks of records, most of which can be skipped unread.

use std::{collections::BTreeMap, mem, ops::Range, rc::Rc};

use super::span::{Parsed, Span};

/// Operands past this many are read and dropped; the records of interest are far shorter.
const MAX_OPERANDS: usize = 1 << 16;
const MAX_ABBREVIATIONS: usize = 256;
const MAX_ABBREVIATION_FIELDS: u64 = 64;
const BLOCK_INFO: u64 = 0;
/// In a block of metadata, the record of this code is the table of strings.
pub const METADATA_STRINGS: u64 = 35;

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
    Array,
    Blob,
}

type Abbreviation = Rc<[Field]>;

pub struct Block {
    pub id: u64,
    width: u32,
    /// The block ends at this position, in bits.
    end: u64,
    abbreviations: Vec<Abbreviation>,
}

#[derive(Default)]
pub struct Record {
    pub code: u64,
    pub operands: Vec<u64>,
    /// An array of 8-bit values. It is kept apart because it can be a whole embedded file.
    pub bytes: Vec<u8>,
    /// The position in bits of the record's blob, a run of raw bytes. Reading the record skips the blob.
    pub blob_start: u64,
}

impl Record {
    /// Whether the reader has kept every operand.
    pub fn is_whole(&self) -> bool {
        self.operands.len() < MAX_OPERANDS
    }
}

pub enum Item {
    Block(Block),
    Record(Record),
}

pub struct Bitstream<'a> {
    span: Span<'a>,
    /// The next read starts at this position, in bits.
    position: u64,
    chunk: Vec<u8>,
    chunk_start: u64,
    /// Every block with a given ID starts with these abbreviations, which the BLOCKINFO block defines.
    shared: BTreeMap<u64, Vec<Abbreviation>>,
}

impl<'a> Bitstream<'a> {
    /// Returns the stream, positioned after its magic number, and the implicit block that holds all others.
    pub fn new(span: Span<'a>) -> (Self, Block) {
        let stream = Self { span, position: 32, chunk: Vec::new(), chunk_start: 0, shared: BTreeMap::new() };
        let top = Block { id: u64::MAX, width: 2, end: span.len * 8, abbreviations: Vec::new() };
        (stream, top)
    }

    /// The next item of `block`, or `None` at its end. A nested block must then be read to its
    /// end or given to [`Self::skip`].
    pub fn next(&mut self, block: &mut Block) -> Parsed<Option<Item>> {
        loop {
            match self.step(block)? {
                Step::End => return Ok(None),
                Step::Define(abbreviation) => self.add(&mut block.abbreviations, abbreviation)?,
                Step::Item(Item::Block(info)) if info.id == BLOCK_INFO => self.read_shared(&info)?,
                Step::Item(item) => return Ok(Some(item)),
            }
        }
    }

    /// The next record of `block`, passing over nested blocks.
    pub fn next_record(&mut self, block: &mut Block) -> Parsed<Option<Record>> {
        loop {
            match self.next(block)? {
                Some(Item::Block(nested)) => self.skip(&nested),
                Some(Item::Record(record)) => return Ok(Some(record)),
                None => return Ok(None),
            }
        }
    }

    pub fn skip(&mut self, block: &Block) {
        self.position = block.end;
    }

    /// The next read starts at this bit.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The bytes of each string in a table of metadata strings. The table's blob holds the strings' lengths and then
    /// their text. Its operands are the number of strings and the offset of the text.
    pub fn string_ranges(&mut self, table: &Record) -> Parsed<Vec<Range<u64>>> {
        let &[count, text_offset] = table.operands.as_slice() else {
            return self.malformed("a string table has no size");
        };
        let resume_at = mem::replace(&mut self.position, table.blob_start);
        let (mut ranges, mut start) = (Vec::new(), text_offset.saturating_add(table.blob_start / 8));
        for _ in 0..count {
            let end = start.saturating_add(self.variable(6)?);
            ranges.push(mem::replace(&mut start, end)..end);
        }
        self.position = resume_at;
        Ok(ranges)
    }

    /// Finds the index of each of `names` in a table of metadata strings.
    pub fn find_strings<const N: usize>(
        &mut self,
        table: &Record,
        names: [&str; N],
    ) -> Parsed<[Option<u64>; N]> {
        let mut found = [None; N];
        for (index, Range { start, end }) in (0..).zip(self.string_ranges(table)?) {
            for (name, slot) in names.iter().zip(&mut found) {
                if end - start == name.len() as u64
                    && self.span.bytes(start, end - start, "a string")? == name.as_bytes()
                {
                    *slot = Some(index);
                }
            }
        }
        Ok(found)
    }

    fn read_shared(&mut self, info: &Block) -> Parsed<()> {
        let mut subject = BLOCK_INFO;
        loop {
            match self.step(info)? {
                Step::End => return Ok(()),
                Step::Define(abbreviation) => {
                    let mut known = self.shared.remove(&subject).unwrap_or_default();
                    self.add(&mut known, abbreviation)?;
                    self.shared.insert(subject, known);
                }
                Step::Item(Item::Record(Record { code: 1, operands, .. })) => {
                    subject = operands.first().copied().unwrap_or_default();
                }
                Step::Item(Item::Record(_)) => {}
                Step::Item(Item::Block(nested)) => self.skip(&nested),
            }
        }
    }

    fn step(&mut self, block: &Block) -> Parsed<Step> {
        let record = match self.fixed(block.width)? {
            0 => {
                self.align();
                if self.position != block.end {
                    return self.malformed("a block does not have the length it claims");
                }
                return Ok(Step::End);
            }
            1 => return Ok(Step::Item(Item::Block(self.enter(block)?))),
            2 => return Ok(Step::Define(self.define()?)),
            3 => {
                let code = Field::Variable(6);
                self.record(&[code, Field::Array, Field::Variable(6)])?
            }
            id => match block.abbreviations.get(id as usize - 4) {
                Some(fields) => self.record(fields)?,
                None => return self.malformed("a record uses an unknown abbreviation"),
            },
        };
        Ok(Step::Item(Item::Record(record)))
    }

    fn enter(&mut self, parent: &Block) -> Parsed<Block> {
        let id = self.variable(8)?;
        let width = self.variable(4)?;
        self.align();
        let words = self.fixed(32)?;
        let end = self.position + words * 32;
        if end > parent.end || !(2..=32).contains(&width) {
            return self.malformed("a block runs past the end of what holds it");
        }
        Ok(Block {
            id,
            width: width as u32,
            end,
            abbreviations: self.shared.get(&id).cloned().unwrap_or_default(),
        })
    }

    fn define(&mut self) -> Parsed<Abbreviation> {
        let count = self.variable(5)?;
        if count > MAX_ABBREVIATION_FIELDS {
            return self.malformed("an abbreviation is too long");
        }
        (0..count).map(|_| self.define_field()).collect()
    }

    fn define_field(&mut self) -> Parsed<Field> {
        if self.fixed(1)? == 1 {
            return Ok(Field::Literal(self.variable(8)?));
        }
        Ok(match self.fixed(3)? {
            encoding @ (1 | 2) => match (encoding, self.variable(5)?) {
                (_, 0) => Field::Literal(0),
                (1, width @ ..=32) => Field::Fixed(width as u32),
                (2, width @ 2..=32) => Field::Variable(width as u32),
                _ => return self.malformed("a field has an impossible width"),
            },
            3 => Field::Array,
            4 => Field::Char6,
            5 => Field::Blob,
            _ => return self.malformed("a field has an unknown encoding"),
        })
    }

    fn add(&self, known: &mut Vec<Abbreviation>, abbreviation: Abbreviation) -> Parsed<()> {
        if known.len() == MAX_ABBREVIATIONS {
            return self.malformed("a block has too many abbreviations");
        }
        known.push(abbreviation);
        Ok(())
    }

    fn record(&mut self, fields: &[Field]) -> Parsed<Record> {
        let Some((&code, mut fields)) = fields.split_first() else {
            return self.malformed("an abbreviation is empty");
        };
        let mut record = Record { code: self.scalar(code)?, ..Record::default() };
        while let Some((&field, rest)) = fields.split_first() {
            match (field, rest) {
                (Field::Array, &[element]) => {
                    self.array(element, &mut record)?;
                    break;
                }
                (Field::Blob, _) => {
                    let bits = self.length()? * 8;
                    self.align();
                    record.blob_start = self.position;
                    self.position += bits;
                    self.align();
                }
                _ => record.operands.push(self.scalar(field)?),
            }
            fields = rest;
        }
        Ok(record)
    }

    fn array(&mut self, element: Field, record: &mut Record) -> Parsed<()> {
        let length = self.length()?;
        // Literal elements take no bits, so the file's size would not bound the time spent on a huge array of
        // them.
        let length = if matches!(element, Field::Literal(_)) { length.min(1) } else { length };
        for _ in 0..length {
            let value = self.scalar(element)?;
            if matches!(element, Field::Fixed(8)) {
                record.bytes.push(value as u8);
            } else if record.operands.len() < MAX_OPERANDS {
                record.operands.push(value);
            }
        }
        Ok(())
    }

    fn length(&mut self) -> Parsed<u64> {
        match self.variable(6)? {
            length if length <= self.span.len * 8 => Ok(length),
            _ => self.malformed("an array is longer than the file"),
        }
    }

    fn scalar(&mut self, field: Field) -> Parsed<u64> {
        const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match field {
            Field::Literal(value) => Ok(value),
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Char6 => Ok(CHAR6[self.fixed(6)? as usize].into()),
            Field::Array | Field::Blob => self.malformed("an array is out of place"),
        }
    }

    /// Reads a number in pieces of `width` bits. The top bit of a piece says that another follows.
    fn variable(&mut self, width: u32) -> Parsed<u64> {
        let more = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..64).step_by(width as usize - 1) {
            let piece = self.fixed(width)?;
            value |= (piece & !more) << shift;
            if piece & more == 0 {
                return Ok(value);
            }
        }
        self.malformed("a number is too large")
    }

    fn fixed(&mut self, width: u32) -> Parsed<u64> {
        let (first, shift) = (self.position / 8, self.position % 8);
        self.position += u64::from(width);
        if self.position > self.span.len * 8 {
            return self.malformed("it ends too soon");
        }
        let chunk_end = self.chunk_start + self.chunk.len() as u64;
        if first < self.chunk_start || first + 8 > chunk_end {
            self.chunk = self.span.skip(first).head(16 << 10)?;
            self.chunk.resize(self.chunk.len().max(8), 0);
            self.chunk_start = first;
        }
        let at = (first - self.chunk_start) as usize;
        let word = u64::from_le_bytes(std::array::from_fn(|index| self.chunk[at + index]));
        Ok(word >> shift & ((1 << width) - 1))
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    fn malformed<T>(&self, problem: &str) -> Parsed<T> {
        let problem = format!("the bitcode is malformed: {problem}");
        Err(self.span.damage(self.position / 8, problem))
    }
}

enum Step {
    End,
    Define(Abbreviation),
    Item(Item),
}
