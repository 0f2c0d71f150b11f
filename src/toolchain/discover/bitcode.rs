//! The device libraries.

use std::{fs::File, io::Read};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::Rejection;
use crate::{objfile, target::card::SPIRV_TARGET};

/// This much of a bitcode file holds the block that names the LLVM which wrote it.
const IDENTIFICATION_BYTES: u64 = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bitcode {
    pub dir: Utf8PathBuf,
    /// The major version of the LLVM that wrote the libraries. An older LLVM cannot read them.
    pub producer: u32,
    /// The highest code object version for which there is a library.
    pub code_object_version: u32,
    #[serde(skip)]
    pub origin: String,
}

impl Bitcode {
    /// Examines the libraries in `dir`, or says why there are none to use.
    pub fn at(dir: &Utf8Path, origin: &str) -> Result<Self, Rejection> {
        let mut start = Vec::with_capacity(IDENTIFICATION_BYTES as usize);
        File::open(dir.join("ocml.bc"))
            .and_then(|file| file.take(IDENTIFICATION_BYTES).read_to_end(&mut start))
            .map_err(|error| format!("cannot read ocml.bc: {error}"))?;
        let producer = objfile::bitcode::producer(&start).ok_or("ocml.bc is not LLVM bitcode")?;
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
