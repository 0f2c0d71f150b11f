//! What a file holds. These types are also the JSON output.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::Serialize;

use super::sections;
use crate::target::Target;

#[derive(Debug, Serialize)]
pub struct Contents {
    pub kind: FileType,
    pub bundles: Vec<Bundle>,
    /// These targets have no kernel at all, although the linked file's host code launches kernels.
    pub without_kernels: Vec<Target>,
    /// A library whose GPU code was moved into kernel packs looks for them at these paths.
    pub external: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileType {
    Executable,
    SharedLibrary,
    Object,
    Archive,
    ThinArchive,
    Bitcode,
    CodeObject,
    Bundle,
    OffloadBinary,
    Kpack,
    Aks2,
}

/// The code of one source file or one device link, for each of its targets.
#[derive(Debug, Serialize)]
pub struct Bundle {
    pub container: Container,
    pub member: Option<String>,
    pub section: Option<String>,
    pub offset: u64,
    /// This many bytes of the file hold the bundle.
    pub size: u64,
    pub compression: Option<Compression>,
    /// The code is for OpenMP's offloading, which uses the same containers as HIP.
    #[serde(skip)]
    pub is_openmp: bool,
    pub code: Vec<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Container {
    Bundle,
    /// One ELF section for each target, as `-fgpu-rdc` writes.
    Sections,
    OffloadBinary,
    Kpack,
    Aks2,
    /// There is no container: the whole file is one target's code.
    Bare,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Compression {
    pub method: Method,
    /// This is the version of the header around the compressed data.
    pub version: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Zlib,
    Zstd,
    Xz,
}

#[derive(Clone, Debug, Serialize)]
pub struct Code {
    pub target: Target,
    pub form: Form,
    /// The code object version.
    pub version: Option<u8>,
    pub kernels: Option<u64>,
    /// The size is in bytes, after unpacking.
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    CodeObject,
    Relocatable,
    Bitcode,
    Spirv,
}

/// All the code for one target.
#[derive(Debug, Default, Serialize)]
pub struct Total {
    pub bundles: usize,
    pub forms: BTreeSet<Form>,
    pub versions: BTreeSet<u8>,
    /// This is `None` if any of the code does not record its number of kernels.
    pub kernels: Option<u64>,
    pub size: u64,
    pub compression: BTreeSet<Method>,
    /// How many of the bundles are compressed.
    pub compressed: usize,
}

impl Contents {
    pub fn new(kind: FileType, mut bundles: Vec<Bundle>) -> Self {
        bundles.retain(|bundle| !bundle.code.is_empty());
        Self { kind, bundles, without_kernels: Vec::new(), external: Vec::new() }
    }

    /// Every target that any bundle holds, sorted.
    pub fn targets(&self) -> Vec<Target> {
        totals(&self.bundles).into_keys().cloned().collect()
    }

    pub fn has_gpu_code(&self) -> bool {
        !self.bundles.is_empty() || !self.external.is_empty()
    }
}

impl Bundle {
    pub fn new(container: Container, offset: u64, size: u64, code: Vec<Code>) -> Self {
        Self {
            container,
            member: None,
            section: None,
            offset,
            size,
            compression: None,
            is_openmp: false,
            code,
        }
    }

    pub fn holds(&self, target: &Target) -> bool {
        self.code.iter().any(|code| code.target == *target)
    }

    /// Whether the runtime can load this as it is. SPIR-V is finished by the runtime, not by a link.
    pub fn is_linked(&self) -> bool {
        self.section.as_deref() == Some(sections::FATBIN)
            || self.code.iter().all(|code| code.form == Form::CodeObject)
    }

    pub fn place(&self) -> String {
        match &self.member {
            Some(member) => format!("member {member}"),
            None => format!("offset {:#x}", self.offset),
        }
    }
}

pub fn totals<'a>(bundles: impl IntoIterator<Item = &'a Bundle>) -> BTreeMap<&'a Target, Total> {
    let mut totals = BTreeMap::new();
    for bundle in bundles {
        for code in &bundle.code {
            let total = totals.entry(&code.target).or_insert(Total { kernels: Some(0), ..Total::default() });
            total.bundles += 1;
            total.forms.insert(code.form);
            total.versions.extend(code.version);
            total.kernels = total.kernels.zip(code.kernels).map(|(sum, count)| sum + count);
            total.size = total.size.saturating_add(code.size);
            total.compression.extend(bundle.compression.map(|compression| compression.method));
            total.compressed += usize::from(bundle.compression.is_some());
        }
    }
    totals
}

impl fmt::Display for FileType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Executable => "executable",
            Self::SharedLibrary => "shared library",
            Self::Object => "object",
            Self::Archive => "archive",
            Self::ThinArchive => "thin archive",
            Self::Bitcode => "LLVM bitcode",
            Self::CodeObject => "code object",
            Self::Bundle => "offload bundle",
            Self::OffloadBinary => "offload binary",
            Self::Kpack => "kpack archive",
            Self::Aks2 => "aotriton images",
        })
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CodeObject => "code object",
            Self::Relocatable => "unlinked object",
            Self::Bitcode => "unlinked bitcode",
            Self::Spirv => "SPIR-V",
        })
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Zlib => "zlib",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
        })
    }
}
