//! Bounds-checked reads at an offset. Every parser reads through a [`Span`], so no length in a
//! file is believed before it is checked, and no file is held in memory.

use std::{
    fmt,
    fs::File,
    io::{self, Read},
    os::unix::fs::FileExt,
};

use object::pod::{self, Pod};
use serde::de::DeserializeOwned;

/// One table of sections, symbols or names may take at most this much memory.
const MAX_TABLE_BYTES: u64 = 256 << 20;

pub type Parsed<T> = Result<T, Damage>;

/// What is wrong with a file, and where.
#[derive(Debug)]
pub struct Damage {
    /// The enclosing parts, outermost first: an archive member, a section, a bundle entry.
    pub within: Vec<String>,
    pub offset: u64,
    pub problem: String,
}

impl Damage {
    pub fn inside(mut self, part: impl Into<String>) -> Self {
        self.within.insert(0, part.into());
        self
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in &self.within {
            write!(f, "{part}, ")?;
        }
        write!(f, "offset {:#x}: {}", self.offset, self.problem)
    }
}

/// Bytes that can be read at any offset.
pub trait Source {
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Promises that nothing before `offset` will be read again.
    fn release(&self, _offset: u64) -> io::Result<()> {
        Ok(())
    }
}

impl Source for File {
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read_exact_at(buffer, offset)
    }
}

/// Bytes that are already in memory.
pub struct InMemory<T>(pub T);

impl<T: AsRef<[u8]>> InMemory<T> {
    pub fn span(&self) -> Span<'_> {
        Span::new(self, 0, self.0.as_ref().len() as u64)
    }
}

impl<T: AsRef<[u8]>> Source for InMemory<T> {
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut rest = self.0.as_ref().get(offset as usize..).unwrap_or_default();
        rest.read_exact(buffer)
    }
}

/// A range of a [`Source`]. Offsets given to its methods count from the start of the range.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    source: &'a dyn Source,
    pub start: u64,
    pub len: u64,
}

impl<'a> Span<'a> {
    pub fn new(source: &'a dyn Source, start: u64, len: u64) -> Self {
        Self { source, start, len }
    }

    pub fn damage(self, offset: u64, problem: impl fmt::Display) -> Damage {
        Damage { within: Vec::new(), offset: self.start + offset.min(self.len), problem: problem.to_string() }
    }

    /// Returns the `len` bytes at `offset`. `what` names them in the error if they are not all there.
    pub fn part(self, offset: u64, len: u64, what: &str) -> Parsed<Self> {
        match self.len.checked_sub(offset) {
            Some(left) if len <= left => Ok(Self::new(self.source, self.start + offset, len)),
            Some(left) => {
                Err(self.damage(offset, format!("{what} takes {len} bytes, but only {left} are left")))
            }
            None => {
                Err(self.damage(offset, format!("{what} starts {} bytes past the end", offset - self.len)))
            }
        }
    }

    pub fn skip(self, count: u64) -> Self {
        let count = count.min(self.len);
        Self::new(self.source, self.start + count, self.len - count)
    }

    pub fn release(self) -> Parsed<()> {
        let released = self.source.release(self.start);
        released.map_err(|error| self.damage(0, error))
    }

    pub fn fill(self, offset: u64, buffer: &mut [u8], what: &str) -> Parsed<()> {
        let part = self.part(offset, buffer.len() as u64, what)?;
        let filled = self.source.fill(part.start, buffer);
        filled.map_err(|error| self.damage(offset, format!("cannot read {what}: {error}")))
    }

    pub fn bytes(self, offset: u64, len: u64, what: &str) -> Parsed<Vec<u8>> {
        self.part(offset, len, what)?;
        if len > MAX_TABLE_BYTES {
            let limit = MAX_TABLE_BYTES >> 20;
            return Err(self.damage(offset, format!("{what} is over the limit of {limit} MiB")));
        }
        let mut bytes = vec![0; len as usize];
        self.fill(offset, &mut bytes, what)?;
        Ok(bytes)
    }

    /// The first bytes, up to `limit` of them.
    pub fn head(self, limit: u64) -> Parsed<Vec<u8>> {
        self.bytes(0, limit.min(self.len), "the data")
    }

    pub fn table<T: Pod>(self, offset: u64, count: u64, what: &str) -> Parsed<Vec<T>> {
        let bytes = self.bytes(offset, count.saturating_mul(size_of::<T>() as u64), what)?;
        let rows = pod::slice_from_all_bytes(&bytes);
        Ok(rows.map_err(|()| self.damage(offset, what))?.to_vec())
    }

    pub fn read<T: Pod>(self, offset: u64, what: &str) -> Parsed<T> {
        Ok(self.table(offset, 1, what)?[0])
    }

    /// Reads a little-endian integer of `width` bytes.
    pub fn uint(self, offset: u64, width: usize, what: &str) -> Parsed<u64> {
        let mut bytes = [0; 8];
        self.fill(offset, &mut bytes[..width], what)?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// Reads `N` little-endian 64-bit integers.
    pub fn words<const N: usize>(self, offset: u64, what: &str) -> Parsed<[u64; N]> {
        let words: Vec<[u8; 8]> = self.table(offset, N as u64, what)?;
        Ok(std::array::from_fn(|at| u64::from_le_bytes(words[at])))
    }

    /// Decodes the MessagePack document at the start of the span.
    pub fn message_pack<T: DeserializeOwned>(self, what: &str) -> Parsed<T> {
        let bytes = self.bytes(0, self.len, what)?;
        let mut decoder = rmp_serde::Deserializer::from_read_ref(&bytes);
        decoder.set_max_depth(32);
        T::deserialize(&mut decoder).map_err(|error| {
            self.damage(0, format!("{what} is malformed: {}", printable(error.to_string().as_bytes())))
        })
    }

    /// Skips the leading zero bytes, which linkers put between bundles.
    pub fn skip_padding(mut self) -> Parsed<Self> {
        while self.len > 0 {
            let chunk = self.head(4096)?;
            match chunk.iter().position(|&byte| byte != 0) {
                Some(zeros) => return Ok(self.skip(zeros as u64)),
                None => self = self.skip(chunk.len() as u64),
            }
        }
        Ok(self)
    }

    pub fn contains(mut self, needle: &[u8]) -> Parsed<bool> {
        const STEP: u64 = 64 << 10;
        while self.len > 0 {
            if memchr::memmem::find(&self.head(STEP + needle.len() as u64)?, needle).is_some() {
                return Ok(true);
            }
            self = self.skip(STEP);
        }
        Ok(false)
    }
}

/// Reading consumes the span from the front.
impl Read for Span<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.len.min(buffer.len() as u64);
        self.source.fill(self.start, &mut buffer[..count as usize])?;
        *self = self.skip(count);
        Ok(count as usize)
    }
}

/// Adds up the sizes of the parts of a span as they are read. Parts of a sound file never overlap, so the sum
/// cannot exceed the whole. Checking that keeps the work in proportion to the file's size.
pub struct Parts<'a> {
    whole: Span<'a>,
    left: u64,
}

impl<'a> Parts<'a> {
    pub fn of(whole: Span<'a>) -> Self {
        let left = whole.len;
        Self { whole, left }
    }

    pub fn take(&mut self, offset: u64, len: u64, what: &str) -> Parsed<Span<'a>> {
        let part = self.whole.part(offset, len, what)?;
        let overlap = || part.damage(0, format!("{what} overlaps another"));
        self.left = self.left.checked_sub(len).ok_or_else(overlap)?;
        Ok(part)
    }
}

/// The bytes before the first NUL.
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// A name from a file, made safe to print on a terminal.
pub fn printable(name: &[u8]) -> String {
    String::from_utf8_lossy(name).replace(char::is_control, "\u{fffd}")
}
