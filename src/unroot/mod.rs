//! `rocwrap unroot`: replaces the paths of generated roots in a staged install by the real ones.

mod elf;
mod leak;
mod roots;

use std::{
    collections::HashMap,
    ffi::OsStr,
    fs::{self, File, Metadata},
    io::{self, Write},
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, fchown, symlink},
    },
    path::{Path, PathBuf},
};

use memmap2::MmapOptions;
use walkdir::WalkDir;

use self::{
    leak::{Leak, Mended, Stuck, with_real_paths},
    roots::Roots,
};
use crate::{
    error::{Error, Result},
    sys::host::FileId,
};

/// A file that names a root.
pub struct Found {
    pub file: PathBuf,
    /// The first path of a root that the file holds.
    pub named: String,
    /// Why the file cannot be mended, or `None` if it can.
    pub obstacle: Option<&'static str>,
}

const IN_BINARY_DATA: &str = "it is part of the file's binary data";

/// Returns the files below `dir` that name a root, without following links. If `mends` is set, each file that
/// can be mended is also replaced, by one rename.
pub fn examine(dir: &Path, mends: bool) -> Result<Vec<Found>> {
    let (mut roots, mut found) = (Roots::default(), Vec::new());
    let mut mended = HashMap::<FileId, PathBuf>::new();
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(dir).to_owned();
            Error::io("read", path, error.into())
        })?;
        let file = entry.path();
        let unreadable = |error| Error::io("read", file, error);
        let metadata = file.symlink_metadata().map_err(unreadable)?;
        let (outcome, written) = if metadata.is_symlink() {
            let mut target = file.read_link().map_err(unreadable)?.into_os_string().into_encoded_bytes();
            let outcome = mend_text(&roots.leaks(&target), &mut target);
            let writes = mends && matches!(outcome, Ok(Some(_)));
            (outcome, writes.then(|| replace(file, |new| symlink(OsStr::from_bytes(&target), new))))
        } else if metadata.is_file() && metadata.len() > 0 {
            let opened = File::open(file).map_err(unreadable)?;
            // SAFETY: the mapping is private, and a staged install is not being written to.
            let mut bytes = unsafe { MmapOptions::new().map_copy(&opened) }.map_err(unreadable)?;
            let mut text = Vec::new();
            let outcome = mend(&mut bytes, &mut text, &mut roots);
            let content = if text.is_empty() { &bytes[..] } else { &text };
            let writes = mends && matches!(outcome, Ok(Some(_)));
            let write = || match mended.get(&(metadata.dev(), metadata.ino())) {
                Some(twin) => replace(file, |new| fs::hard_link(twin, new)),
                None => replace(file, |new| write_like(&metadata, new, content)),
            };
            let written = writes.then(write);
            if writes && metadata.nlink() > 1 {
                mended.entry((metadata.dev(), metadata.ino())).or_insert(file.to_owned());
            }
            (outcome, written)
        } else {
            continue;
        };
        written.transpose().map_err(|error| Error::io("replace", file, error))?;
        let file = file.to_owned();
        match outcome {
            Ok(None) => {}
            Ok(Some(named)) => found.push(Found { file, named, obstacle: None }),
            Err(Stuck { named, obstacle }) => found.push(Found { file, named, obstacle: Some(obstacle) }),
        }
    }
    Ok(found)
}

/// Mends a file's content. A binary file is changed in place, in `bytes`. A text file may change its length,
/// so its new content goes into `text`.
fn mend(bytes: &mut [u8], text: &mut Vec<u8>, roots: &mut Roots) -> Result<Mended, Stuck> {
    let leaks = roots.leaks(bytes);
    if !bytes.contains(&0) {
        if !leaks.is_empty() {
            text.extend_from_slice(bytes);
        }
        return mend_text(&leaks, text);
    }
    let mended = elf::mend(bytes, roots)?;
    let left = if leaks.is_empty() { leaks } else { roots.leaks(bytes) };
    left.first().map_or(Ok(mended), |leak| Err(leak.stuck(IN_BINARY_DATA)))
}

fn mend_text(leaks: &[Leak], text: &mut Vec<u8>) -> Result<Mended, Stuck> {
    let Some(first) = leaks.first() else { return Ok(None) };
    *text = with_real_paths(text, leaks)?;
    Ok(Some(first.named.clone()))
}

/// Has `create` make a new file beside `file`, and renames it over `file`.
fn replace(file: &Path, create: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    let dir = file.parent().filter(|dir| *dir != Path::new("")).unwrap_or(".".as_ref());
    Ok(tempfile::Builder::new().prefix(".rocwrap").make_in(dir, create)?.persist(file)?)
}

fn write_like(model: &Metadata, path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    let written = file
        .write_all(content)
        // A change of owner clears the setuid bit, so the mode is set afterwards.
        .and_then(|()| fchown(&file, Some(model.uid()), Some(model.gid())))
        .and_then(|()| file.set_permissions(model.permissions()))
        .and_then(|()| file.set_modified(model.modified()?));
    written.inspect_err(|_| _ = fs::remove_file(path))
}
