//! What a compile has come to, and putting that where the command line wants it.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::ExitStatus,
};

use super::{
    colour::Colour,
    compile::is_special,
    stop::{Bypass, Stop},
};
use crate::{cmdline::run, sys::host::Host};

#[derive(Clone)]
pub struct CompileResult {
    pub status: ExitStatus,
    /// Where the object belongs.
    pub path: PathBuf,
    /// Where the object is now, in the scratch directory. A failed compile has no object.
    pub object: Option<PathBuf>,
    /// The dependency file's path and text.
    pub depfile: Option<(PathBuf, Vec<u8>)>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub colour: Colour,
    /// Whether to remove an older object after a failure. Clang does so only if the job that would have written the
    /// object has failed.
    pub removes_object: bool,
}

impl CompileResult {
    /// A bare code object comes straight from the linker, which marks it as executable.
    pub fn is_executable(&self) -> bool {
        self.object.as_deref().is_some_and(is_executable)
    }

    /// The object is written last, since a build takes it as the sign that the compile is done.
    pub fn deliver(&self, host: &Host) -> Result<ExitStatus, Stop> {
        if let Some((path, text)) = &self.depfile {
            replace_file(path, false, |file| file.write_all(text))?;
        }
        if let Some(object) = &self.object {
            replace_file(&self.path, self.is_executable(), |file| {
                io::copy(&mut File::open(object)?, file).map(drop)
            })?;
        } else if self.removes_object {
            _ = fs::remove_file(&self.path);
        }
        _ = run::print(&self.stdout);
        self.colour.show(&self.stderr, host);
        Ok(self.status)
    }
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o100 != 0)
}

/// Renames a new file to `path`, so that no reader sees a part of it.
pub fn replace_file(
    path: &Path,
    is_executable: bool,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), Stop> {
    let dir = path.parent().filter(|_| !is_special(path.as_ref())).ok_or(Bypass::SpecialFile)?;
    let mode = Permissions::from_mode(if is_executable { 0o777 } else { 0o666 });
    let mut file = tempfile::Builder::new().prefix(".rocwrap-").permissions(mode).tempfile_in(dir)?;
    fill(file.as_file_mut())?;
    Ok(file.persist(path).map(drop).map_err(io::Error::from)?)
}
