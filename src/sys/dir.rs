//! An open directory that other users may write to. No operation here follows a link or waits on a FIFO.

use std::{
    fs::File,
    io::{self, Write},
    os::fd::{AsFd, OwnedFd},
    path::Path,
};

use nix::{
    fcntl::{self, AtFlags, OFlag},
    libc::{S_IFDIR, S_IFMT, S_IFREG},
    sys::stat::{self, FileStat, Mode},
    unistd::{self, UnlinkatFlags},
};

/// The start of the name of a file that is still being written.
pub const TEMPORARY: &str = ".rocwrap-";
/// The mode of a directory that is for its owner alone.
pub const PRIVATE: u32 = 0o700;

/// Every `name` is one component of a path, so that nothing outside the directory can be reached.
pub struct Dir(OwnedFd);

/// The permissions that a new file or directory gets.
#[derive(Clone, Copy)]
pub enum Access {
    /// The usual permissions, less those that the umask removes.
    Umask,
    Exactly(u32),
}

impl Access {
    fn initial(self, widest: u32) -> Mode {
        Mode::from_bits_truncate(if let Self::Exactly(mode) = self { mode } else { widest })
    }

    /// Sets the mode of a new file again, because the umask may have removed bits from it.
    fn apply(self, created: &impl AsFd) -> io::Result<()> {
        match self {
            Self::Umask => Ok(()),
            Self::Exactly(mode) => Ok(stat::fchmod(created, Mode::from_bits_truncate(mode))?),
        }
    }
}

pub fn is_file(status: &FileStat) -> bool {
    status.st_mode & S_IFMT == S_IFREG
}

pub fn is_dir(status: &FileStat) -> bool {
    status.st_mode & S_IFMT == S_IFDIR
}

pub fn is_mine(status: &FileStat) -> bool {
    status.st_uid == unistd::geteuid().as_raw()
}

pub fn random_name(prefix: &str) -> io::Result<String> {
    Ok(format!("{prefix}{:016x}", getrandom::u64().map_err(io::Error::other)?))
}

impl Dir {
    /// Opens a path that the user has chosen, which may therefore be a link.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(fcntl::open(path, OFlag::O_PATH | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC, Mode::empty())?))
    }

    fn open_at(&self, name: &str, flags: OFlag, mode: Mode) -> io::Result<OwnedFd> {
        let always = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_NOCTTY | OFlag::O_CLOEXEC;
        Ok(fcntl::openat(&self.0, name, flags | always, mode)?)
    }

    pub fn subdir(&self, name: &str) -> io::Result<Self> {
        self.open_at(name, OFlag::O_PATH | OFlag::O_DIRECTORY, Mode::empty()).map(Self)
    }

    /// Opens the directory again without `O_PATH`, since such a descriptor can be neither listed nor changed.
    fn reopen(&self) -> io::Result<OwnedFd> {
        self.open_at(".", OFlag::O_DIRECTORY, Mode::empty())
    }

    /// Opens a subdirectory, and creates it first if it is missing.
    pub fn ensure_subdir(&self, name: &str, access: Access) -> io::Result<Self> {
        let is_new = stat::mkdirat(&self.0, name, access.initial(0o777)).is_ok();
        let subdir = self.subdir(name)?;
        if is_new {
            access.apply(&subdir.reopen()?)?;
        }
        Ok(subdir)
    }

    pub fn is_private(&self) -> bool {
        self.status(".").is_ok_and(|status| is_mine(&status) && status.st_mode & 0o777 == PRIVATE)
    }

    /// The status of `name` itself, even if it is a link.
    pub fn status(&self, name: &str) -> io::Result<FileStat> {
        Ok(stat::fstatat(&self.0, name, AtFlags::AT_SYMLINK_NOFOLLOW)?)
    }

    /// Lists the entries whose names are UTF-8. The list is empty if the directory cannot be read.
    pub fn names(&self) -> impl Iterator<Item = String> + use<> {
        let listing = self.reopen().ok().and_then(|descriptor| nix::dir::Dir::from_fd(descriptor).ok());
        let entries = listing.into_iter().flatten().map_while(Result::ok);
        entries.filter_map(|entry| Some(entry.file_name().to_str().ok()?.to_owned()))
    }

    /// Fails with `InvalidData` if `name` is anything but a regular file.
    pub fn open_file(&self, name: &str, flags: OFlag) -> io::Result<(File, FileStat)> {
        let regular = |status| Some(status).filter(is_file).ok_or(io::ErrorKind::InvalidData);
        // Merely opening a device can have an effect, so the type is checked before as well as after.
        regular(self.status(name)?)?;
        let file = self.open_at(name, flags, Mode::empty())?;
        let status = regular(stat::fstat(&file)?)?;
        Ok((file.into(), status))
    }

    /// Fails if anything has that name already.
    pub fn create(&self, name: &str, access: Access) -> io::Result<File> {
        let file =
            self.open_at(name, OFlag::O_RDWR | OFlag::O_CREAT | OFlag::O_EXCL, access.initial(0o666))?;
        access.apply(&file)?;
        Ok(file.into())
    }

    /// Opens a file for reading and writing, and creates it if it is missing. The file's type and owner are not
    /// checked, so the directory must be private.
    pub fn ensure_file(&self, name: &str) -> io::Result<File> {
        self.open_at(name, OFlag::O_RDWR | OFlag::O_CREAT, Mode::S_IRUSR | Mode::S_IWUSR).map(File::from)
    }

    pub fn create_fifo(&self, name: &str) -> io::Result<File> {
        unistd::mkfifoat(&self.0, name, Mode::S_IRUSR | Mode::S_IWUSR)?;
        self.open_fifo(name)
    }

    /// Opens both ends of a FIFO, so that neither reading nor writing depends on another process.
    pub fn open_fifo(&self, name: &str) -> io::Result<File> {
        self.open_at(name, OFlag::O_RDWR, Mode::empty()).map(File::from)
    }

    /// Writes a temporary file and renames it to `name`, so that readers never see a partly written file.
    pub fn replace(&self, name: &str, content: &[u8], access: Access) -> io::Result<()> {
        let temporary = random_name(TEMPORARY)?;
        self.create(&temporary, access)
            .and_then(|mut file| file.write_all(content))
            .and_then(|()| self.rename(&temporary, name))
            .inspect_err(|_| _ = self.remove(&temporary))
    }

    /// Removes anything but a directory.
    pub fn remove(&self, name: &str) -> io::Result<()> {
        Ok(unistd::unlinkat(&self.0, name, UnlinkatFlags::NoRemoveDir)?)
    }

    /// Frees a name. A directory is moved aside, since what it holds is not rocwrap's.
    pub fn vacate(&self, name: &str) -> io::Result<()> {
        self.remove(name).or_else(|error| match error.kind() {
            io::ErrorKind::IsADirectory => self.rename(name, &random_name(TEMPORARY)?),
            _ => Err(error),
        })
    }

    fn rename(&self, old: &str, new: &str) -> io::Result<()> {
        Ok(fcntl::renameat(&self.0, old, &self.0, new)?)
    }

    /// The permission bits of the directory itself.
    pub fn mode(&self) -> io::Result<u32> {
        Ok(stat::fstat(&self.0)?.st_mode & !S_IFMT)
    }
}
