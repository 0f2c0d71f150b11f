//! Opens a file, and the files that it refers to, for the parsers.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use memmap2::Mmap;

use crate::{
    error::{Error, Result},
    objfile::{
        self, Scanned, Scope, archive, kpack,
        model::{Bundle, Container, Contents, FileType},
        span::{Damage, InMemory, Parsed, Source, Span, printable},
    },
    target::Target,
};

/// Reads what the file holds. Returns `None` if its format is none that can hold GPU code.
pub fn read(path: &Path) -> Result<Option<Contents>> {
    read_in_scope(path, Scope::All)
}

/// Like [`read`], but of a compressed bundle only the targets are read. ROCm's libraries unpack to gigabytes.
pub fn read_without_unpacking(path: &Path) -> Result<Option<Contents>> {
    read_in_scope(path, Scope::Targets)
}

fn read_in_scope(path: &Path, scope: Scope) -> Result<Option<Contents>> {
    let Some(Scanned { mut contents, reference }) = scan_path(path, scope)? else {
        return Ok(None);
    };
    if let Some(reference) = reference {
        contents.bundles.extend(packed_bundles(path, &reference)?);
        contents.external = reference.kpack_search_paths.iter().map(|it| printable(it.as_bytes())).collect();
    }
    Ok(Some(contents))
}

/// Like [`read`], for bytes that refer to no other file.
pub fn read_bytes(bytes: &[u8]) -> Result<Option<Contents>> {
    let source = InMemory(bytes);
    let scanned = scan(&source, source.span(), Scope::All, &|_| Err(io::ErrorKind::NotFound.into()))?;
    Ok(scanned.map(|scanned| scanned.contents))
}

/// Every target that the file holds code for, sorted.
pub fn targets(path: impl AsRef<Path>) -> Result<Vec<Target>> {
    let path = path.as_ref();
    Ok(read(path)?.ok_or_else(|| unknown_format(path))?.targets())
}

/// Reads the bundles in one of a link's objects. For a compressed bundle only the targets are read, to keep
/// links fast.
pub fn bundles_for_link(object: &[u8]) -> Result<Vec<Bundle>> {
    let contents = objfile::scan(InMemory(object).span(), Scope::Targets)?.map(|scanned| scanned.contents);
    let is_host_object = |contents: &Contents| {
        matches!(contents.kind, FileType::Object | FileType::Bitcode | FileType::Bundle)
    };
    let mut bundles = contents.filter(is_host_object).map(|contents| contents.bundles).unwrap_or_default();
    bundles.retain(|bundle| bundle.container != Container::Bare);
    Ok(bundles)
}

/// Calls `visit` with the name and bytes of each object in a link's input: `libx.a(y.o)` for the
/// members of an archive, thin or not, and the path for any other file. The bytes are mapped, so
/// only those that `visit` looks at are read.
pub fn visit_objects(path: &Path, mut visit: impl FnMut(&str, &[u8]) -> Result<()>) -> Result<()> {
    let (map, _) = map(path).map_err(|error| Error::io("read", path, error))?;
    let shown = path.display();
    if archive_kind(map.span())?.is_none() {
        return visit(&shown.to_string(), &map.0);
    }
    let open_member = |member: &Path| self::map(&path.with_file_name("").join(member));
    let mut result = Ok(());
    archive::visit(&map, map.span(), &open_member, &mut |name, file, data| {
        if result.is_ok() {
            result = visit(&format!("{shown}({name})"), &file.0[data.start as usize..][..data.len as usize]);
        }
        Ok(())
    })
    .map_err(|damage| Error::from(damage).within(shown))?;
    result
}

pub fn unknown_format(path: &Path) -> Error {
    Error::new(format!("{}: not a 64-bit ELF file, an archive, a bundle or bitcode", path.display()))
        .remedy("if it is a package or a compressed file, unpack it and inspect the directory")
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        Self::new(format!("damaged at {damage}"))
    }
}

fn open(path: &Path) -> io::Result<(File, u64)> {
    // The file's type is checked first, since opening a pipe would wait for a writer.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((File::open(path)?, metadata.len()))
}

fn map(path: &Path) -> io::Result<(InMemory<Mmap>, u64)> {
    // SAFETY: the linker is about to map the same files, and likewise needs them to stay unchanged.
    let map = unsafe { Mmap::map(&open(path)?.0) }?;
    let size = map.len() as u64;
    Ok((InMemory(map), size))
}

fn scan_path(path: &Path, scope: Scope) -> Result<Option<Scanned>> {
    let (file, size) = open(path).map_err(|error| Error::io("read", path, error))?;
    let span = Span::new(&file, 0, size);
    // A failed kernel compile leaves such a file behind in some builds, which then succeed.
    if size == 0 && path.extension().is_some_and(|it| it == "hsaco" || it == "co") {
        return Err(Error::from(span.damage(0, "the code object is empty")).within(path.display()));
    }
    scan(&file, span, scope, &|member| open(&path.with_file_name("").join(member)))
        .map_err(|damage| Error::from(damage).within(path.display()))
}

fn scan<S: Source>(
    file: &S,
    span: Span,
    scope: Scope,
    open_member: archive::Open<S>,
) -> Parsed<Option<Scanned>> {
    let Some(kind) = archive_kind(span)? else {
        return objfile::scan(span, scope);
    };
    let mut bundles = Vec::new();
    archive::visit(file, span, open_member, &mut |name, _, data| {
        let found = objfile::scan(data, scope)?.into_iter().flat_map(|scanned| scanned.contents.bundles);
        bundles.extend(found.map(|bundle| Bundle { member: Some(name.to_owned()), ..bundle }));
        Ok(())
    })?;
    Ok(Some(Contents::new(kind, bundles).into()))
}

fn archive_kind(span: Span) -> Parsed<Option<FileType>> {
    // A Debian package is an archive too, but of tarballs, in which no GPU code would be seen.
    const PACKAGE: &[u8] = b"!<arch>\ndebian-binary";
    Ok(match span.head(PACKAGE.len() as u64)?.as_slice() {
        PACKAGE => None,
        head if head.starts_with(archive::MAGIC) => Some(FileType::Archive),
        head if head.starts_with(archive::THIN_MAGIC) => Some(FileType::ThinArchive),
        _ => None,
    })
}

/// Collects the bundles of a library whose GPU code was moved into kernel packs, from the packs that are
/// installed.
fn packed_bundles(library: &Path, reference: &kpack::Reference) -> Result<Vec<Bundle>> {
    let real = fs::canonicalize(library).map_err(|error| Error::io("read", library, error))?;
    let patterns = reference.kpack_search_paths.iter();
    let mut packs: Vec<_> =
        patterns.flat_map(|it| matching_files(&real.with_file_name("").join(it))).collect();
    packs.sort();
    packs.dedup();

    let mut bundles = BTreeMap::<String, Bundle>::new();
    for pack in packs {
        for bundle in scan_path(&pack, Scope::All)?.ok_or_else(|| unknown_format(&pack))?.contents.bundles {
            let name = bundle.member.clone().unwrap_or_default();
            if name.rsplit_once('#').map_or(name.as_str(), |(library, _)| library) != reference.kernel_name {
                continue;
            }
            match bundles.get_mut(&name) {
                Some(known) => known.code.extend(bundle.code),
                None => drop(bundles.insert(name, bundle)),
            }
        }
    }
    Ok(bundles.into_values().collect())
}

fn matching_files(pattern: &Path) -> Vec<PathBuf> {
    let name = pattern.file_name().unwrap_or_default().to_string_lossy();
    let Some((before, after)) = name.split_once("@GFXARCH@") else {
        return pattern.is_file().then(|| pattern.to_owned()).into_iter().collect();
    };
    let entries = fs::read_dir(pattern.with_file_name("")).into_iter().flatten().flatten();
    let matches = |name: &str| name.strip_prefix(before).is_some_and(|rest| rest.ends_with(after));
    entries.filter(|entry| matches(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect()
}
