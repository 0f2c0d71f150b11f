//! Checks the directories in which rocBLAS and hipBLASLt keep their Tensile kernels.
//!
//! At run time the library opens an index file for the GPU. A lazy index names parts, each of which has a
//! data file and a code file. A merged index describes every kernel itself, for one processor or for all.

use std::{collections::BTreeSet, fs, io::Read};

use camino::{Utf8Path, Utf8PathBuf};
use flate2::bufread::ZlibDecoder;
use memchr::memmem;
use serde::de::IgnoredAny;

use super::support::{Support, Verdict};
use crate::{
    error::{Error, Result},
    inspect,
    sys::{glob, host::Host},
    target::{Target, card, join},
};

const STEM: &str = "TensileLibrary";
const DATA_ENDINGS: &[&str] = &[".dat", ".dat.zlib", ".yaml"];
const MAX_INDEX_BYTES: u64 = 1 << 30;

/// Where the library at `library` looks for its kernels.
pub fn directory(library: &Utf8Path, name: &str, variable: &str, host: &Host) -> Utf8PathBuf {
    if let Some(Ok(dir)) = host.var(variable).map(|dir| host.absolute(dir)) {
        return dir;
    }
    let lib_dir = library.with_file_name("");
    // Debian puts the version in the path, and ROCm up to 5.1 gave each library a prefix.
    let patterns = [format!("{name}/library"), format!("{name}/*/library"), format!("../{name}/lib/library")];
    let found = patterns.iter().find_map(|pattern| glob::expand(&lib_dir, pattern).into_iter().next());
    found.unwrap_or_else(|| lib_dir.join(&patterns[0]))
}

pub fn judge(dir: &Utf8Path, card: &Target) -> Verdict {
    let own_dir = dir.join(&card.processor);
    let kernels = KernelDir::read(if own_dir.is_dir() { &own_dir } else { dir }, card);
    kernels.judge().unwrap_or_else(|error| (Support::Broken, Some(error.cause)))
}

struct KernelDir<'a> {
    dir: &'a Utf8Path,
    card: &'a Target,
    names: BTreeSet<String>,
}

/// A code file that the card can load.
struct CodeFile<'a> {
    name: &'a str,
    /// The file's name up to the processor, which is the name of the part that it belongs to.
    part: &'a str,
}

impl<'a> KernelDir<'a> {
    fn read(dir: &'a Utf8Path, card: &'a Target) -> Self {
        let entries = dir.read_dir_utf8().into_iter().flatten().flatten();
        Self { dir, card, names: entries.map(|entry| entry.file_name().to_owned()).collect() }
    }

    fn judge(&self) -> Result<Verdict> {
        let processor = &self.card.processor;
        let stems = [format!("{STEM}_lazy_{processor}"), format!("{STEM}_{processor}"), STEM.to_owned()];
        let Some(index_name) = stems.iter().find_map(|stem| self.data_file(stem)) else {
            return Ok(self.lacks(&format!("{}.dat, nor another index", stems[0])));
        };
        let code: Vec<_> = self.names.iter().filter_map(|name| self.code_file(name)).collect();
        if code.is_empty() {
            return Ok(self.lacks("code"));
        }
        code.iter().try_for_each(|file| self.check_code(file))?;

        let index = self.read_index(index_name)?;
        let is_tuned = if index_name.contains("_lazy_") {
            let parts = named_parts(&index);
            parts.iter().try_for_each(|part| self.check_part(part, &code))?;
            if parts.is_empty() {
                return Ok(self.lacks("kernel in its index"));
            }
            parts.iter().any(|part| !part.contains("_fallback"))
        } else {
            let has_tuned_code =
                code.iter().any(|file| file.part.starts_with(STEM) && !file.part.contains("_fallback"));
            if names_processor(&index, processor) != has_tuned_code {
                return Err(self.fault(
                    index_name,
                    &format!("and the code files disagree on tuned kernels for {processor}"),
                ));
            }
            has_tuned_code
        };
        Ok((if is_tuned { Support::Tuned } else { Support::Fallback }, None))
    }

    fn data_file(&self, stem: &str) -> Option<&String> {
        DATA_ENDINGS.iter().find_map(|ending| self.names.get(&format!("{stem}{ending}")))
    }

    /// Reads a name such as `PART_gfx90a-xnack+.hsaco`, in which hyphens stand for colons.
    fn code_file<'n>(&self, name: &'n str) -> Option<CodeFile<'n>> {
        let stem = name.strip_suffix(".co").or_else(|| name.strip_suffix(".hsaco"))?;
        let (part, target) = stem.split_at(stem.rfind("gfx")?);
        let target: Target =
            target.replace("-xnack", ":xnack").replace("-sramecc", ":sramecc").parse().ok()?;
        let is_tensile = part.starts_with(STEM) || part.starts_with("Kernels.so");
        (is_tensile && card::can_load(self.card, [&target]))
            .then_some(CodeFile { name, part: part.trim_end_matches(['_', '-']) })
    }

    /// Checks that a code file is not empty. Only the small file of helper kernels is also parsed, because
    /// the others unpack to gigabytes.
    fn check_code(&self, file: &CodeFile) -> Result<()> {
        self.check_content(file.name)?;
        if file.part.starts_with(STEM) {
            return Ok(());
        }
        match inspect::targets(self.dir.join(file.name))? {
            held if card::can_load(self.card, &held) => Ok(()),
            held => Err(self.fault(file.name, &format!("holds code for {}", join(held, ", ")))),
        }
    }

    fn check_part(&self, part: &str, code: &[CodeFile]) -> Result<()> {
        let data = self
            .data_file(part)
            .ok_or_else(|| self.fault(&format!("{part}.dat"), "is in the index, but missing"))?;
        self.check_content(data)?;
        // A tuned part has the processor in its name; a fallback part is shared by all.
        let bare = part.strip_suffix(&format!("_{}", self.card.processor)).unwrap_or(part);
        if !code.iter().any(|file| file.part == bare) {
            return Err(self.fault(data, &format!("has no code file for {}", self.card)));
        }
        Ok(())
    }

    fn check_content(&self, name: &str) -> Result<()> {
        match self.dir.join(name).metadata() {
            Ok(metadata) if metadata.is_file() && metadata.len() > 0 => Ok(()),
            Ok(_) => Err(self.fault(name, "is empty")),
            Err(_) => Err(self.fault(name, "is a link to nothing")),
        }
    }

    fn read_index(&self, name: &str) -> Result<Vec<u8>> {
        self.check_content(name)?;
        let path = self.dir.join(name);
        let mut bytes = fs::read(&path).map_err(|error| Error::io("read", &path, error))?;
        if name.ends_with(".zlib") {
            let packed = std::mem::take(&mut bytes);
            let unpacked = ZlibDecoder::new(packed.as_slice()).take(MAX_INDEX_BYTES).read_to_end(&mut bytes);
            unpacked.map_err(|error| self.fault(name, &format!("does not unpack: {error}")))?;
        }
        if !name.ends_with(".yaml") {
            rmp_serde::from_slice::<IgnoredAny>(&bytes)
                .map_err(|error| self.fault(name, &format!("is damaged: {error}")))?;
        }
        Ok(bytes)
    }

    fn lacks(&self, what: &str) -> Verdict {
        (Support::No, Some(format!("{} has no {what} for {}", self.dir, self.card)))
    }

    fn fault(&self, name: &str, what: &str) -> Error {
        Error::new(format!("{} {what}", self.dir.join(name)))
    }
}

/// Returns each name in the index that starts with `prefix`. In both MessagePack and YAML, a name is followed
/// by a byte that cannot be part of one, so the index need not be parsed.
fn words<'a>(index: &'a [u8], prefix: &'a str) -> impl Iterator<Item = &'a str> {
    const MAX_NAME_BYTES: usize = 255;
    memmem::find_iter(index, prefix).filter_map(|start| {
        let name = index[start..]
            .iter()
            .take(MAX_NAME_BYTES)
            .take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        str::from_utf8(&index[start..][..name.count()]).ok()
    })
}

fn named_parts(index: &[u8]) -> BTreeSet<&str> {
    words(index, "TensileLibrary_").collect()
}

fn names_processor(index: &[u8], processor: &str) -> bool {
    words(index, processor).any(|word| word == processor)
}
