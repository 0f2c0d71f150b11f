//! The device libraries.

use std::{fs::File, io::Read};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::Unfit;
use crate::{target::card::SPIRV_TARGET, text};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bitcode {
    pub dir: Utf8PathBuf,
    /// The major version of the LLVM that wrote it. An older one cannot read it.
    pub producer: u32,
    /// The highest one that it has a library for.
    pub code_object_version: u32,
    #[serde(skip)]
    pub origin: String,
}

impl Bitcode {
    /// The libraries in `dir`, or why there are none.
    pub fn at(dir: &Utf8Path, origin: &str) -> Result<Self, Unfit> {
        let mut start = [0; 64];
        File::open(dir.join("ocml.bc"))
            .and_then(|mut file| file.read_exact(&mut start))
            .map_err(|error| format!("cannot read ocml.bc: {error}"))?;
        let producer = producer(&start).ok_or("ocml.bc is not LLVM bitcode")?;
        let has_library = |version: &u32| dir.join(format!("oclc_abi_version_{version}00.bc")).exists();
        let code_object_version = [6, 5].into_iter().find(has_library).unwrap_or(4);
        Ok(Self { dir: dir.to_owned(), producer, code_object_version, origin: origin.to_owned() })
    }

    pub fn has(&self, processor: &str) -> bool {
        // SPIR-V is finished at run time and needs no library.
        processor == SPIRV_TARGET
            || self.dir.join(format!("oclc_isa_version_{}.bc", processor.trim_start_matches("gfx"))).exists()
    }
}

/// Reads "LLVM21.1.8" from the identification block, with which every bitcode file starts.
fn producer(start: &[u8]) -> Option<u32> {
    const CHAR6: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    const UNABBREVIATED: u32 = 3;
    // The block's header and the definition of its one abbreviation have a fixed size.
    let mut bits = Bits { bytes: start.strip_prefix(b"BC\xc0\xde")?, position: 64 + 27 };
    let packed = bits.fixed(5)? != UNABBREVIATED;
    if !packed {
        bits.variable()?;
    }
    let length = bits.variable()?.min(16);
    let mut letter = || {
        if packed { Some(CHAR6[bits.fixed(6)? as usize] as char) } else { char::from_u32(bits.variable()?) }
    };
    let name: String = (0..length).map(|_| letter()).collect::<Option<_>>()?;
    text::numbers(name.strip_prefix("LLVM")?).first().copied()
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: usize) -> Option<u32> {
        let pair = u16::from_le_bytes(*self.bytes.get(self.position / 8..)?.first_chunk()?);
        let value = (u32::from(pair) >> (self.position % 8)) & ((1 << width) - 1);
        self.position += width;
        Some(value)
    }

    /// A number below 1024 in chunks of six bits, whose top bit says that another follows.
    fn variable(&mut self) -> Option<u32> {
        let low = self.fixed(6)?;
        Some(if low < 32 { low } else { (low - 32) | (self.fixed(6)? << 5) })
    }
}
