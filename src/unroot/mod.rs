//! `rocwrap unroot`: replaces the paths of generated roots in a staged install by the real ones.

mod content;
mod elf;
mod leak;
mod packed;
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

use self::{content::Repair, leak::Stuck, roots::Roots};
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

/// Returns the files below `dir` that name a root, without following links. If `mends` is set, each file that
/// can be mended is also replaced, by one rename.
pub fn examine(dir: &Path, mends: bool) -> Result<Vec<Found>> {
    let mut walk = Walk { mends, roots: Roots::default(), replacements: HashMap::new() };
    let mut found = Vec::new();
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(dir).to_owned();
            Error::io("read", path, error.into())
        })?;
        let file = entry.path().to_owned();
        match walk.visit(&file)? {
            Ok(None) => {}
            Ok(Some(Repair { named, .. })) => found.push(Found { file, named, obstacle: None }),
            Err(Stuck { named, obstacle }) => found.push(Found { file, named, obstacle: Some(obstacle) }),
        }
    }
    Ok(found)
}

struct Walk {
    mends: bool,
    roots: Roots,
    /// The new file for each replaced one that has other hard links. Those become links to the new file.
    replacements: HashMap<FileId, PathBuf>,
}

impl Walk {
    /// Examines one file, and mends it if that is wanted. The outer error is a failure to read or write.
    fn visit(&mut self, file: &Path) -> Result<Result<Option<Repair>, Stuck>> {
        let unreadable = |error| Error::io("read", file, error);
        let unwritable = |error| Error::io("replace", file, error);
        let metadata = file.symlink_metadata().map_err(unreadable)?;
        if metadata.is_symlink() {
            let target = file.read_link().map_err(unreadable)?;
            let outcome = content::mend_text(target.as_os_str().as_bytes(), &mut self.roots);
            if self.mends
                && let Ok(Some(Repair { text: Some(target), .. })) = &outcome
            {
                replace(file, |new| symlink(OsStr::from_bytes(target), new)).map_err(unwritable)?;
            }
            return Ok(outcome);
        }
        if !metadata.is_file() || metadata.len() == 0 {
            return Ok(Ok(None));
        }
        let opened = File::open(file).map_err(unreadable)?;
        // SAFETY: the mapping is private, and a staged install is not being written to.
        let mut bytes = unsafe { MmapOptions::new().map_copy(&opened) }.map_err(unreadable)?;
        let outcome = content::mend(&mut bytes, &mut self.roots);
        if self.mends
            && let Ok(Some(repair)) = &outcome
        {
            self.write(file, &metadata, repair.text.as_deref().unwrap_or(&bytes)).map_err(unwritable)?;
        }
        Ok(outcome)
    }

    fn write(&mut self, file: &Path, old: &Metadata, content: &[u8]) -> io::Result<()> {
        let id = (old.dev(), old.ino());
        if let Some(replacement) = self.replacements.get(&id) {
            return replace(file, |new| fs::hard_link(replacement, new));
        }
        if old.nlink() > 1 {
            self.replacements.insert(id, file.to_owned());
        }
        replace(file, |new| write_like(old, new, content))
    }
}

/// Has `create` make a new file beside `file`, and renames it over `file`.
fn replace(file: &Path, create: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    let dir = file.parent().filter(|dir| *dir != Path::new("")).unwrap_or(".".as_ref());
    Ok(tempfile::Builder::new().prefix(".rocwrap").make_in(dir, create)?.persist(file)?)
}

/// Creates a file with the owner, mode and time of `model`.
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
