//! Content, under the digest by which the protocol knows it.

use std::{
    fs::{self, File},
    io::{self, Cursor, Read, Write},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use aws_lc_rs::digest::{Context, SHA256};

use super::api::Digest;
use crate::sys::{
    dir::Access,
    file_stat::{FileStat, Moment},
    host::Host,
    state_dir,
};

/// A larger file is not kept in memory.
const LARGE: u64 = 1 << 20;
const DIGESTS_DIR: &str = "sha256-v1";

#[derive(Clone)]
pub struct Blob {
    pub digest: Digest,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Bytes(Arc<[u8]>),
    File(PathBuf),
}

impl Blob {
    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        let mut hasher = Hasher::new(io::sink(), u64::MAX);
        _ = hasher.write_all(&bytes);
        Self { digest: hasher.finish(), content: Content::Bytes(bytes.into()) }
    }

    pub fn of_message(message: &impl prost::Message) -> Self {
        Self::of_bytes(message.encode_to_vec())
    }

    pub fn of_file(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        match () {
            _ if !metadata.is_file() => Err(io::ErrorKind::InvalidInput.into()),
            _ if metadata.len() <= LARGE => fs::read(path).map(Self::of_bytes),
            _ => {
                let mut hasher = Hasher::new(io::sink(), u64::MAX);
                io::copy(&mut File::open(path)?, &mut hasher)?;
                Ok(Self { digest: hasher.finish(), content: Content::File(path.into()) })
            }
        }
    }

    /// Like `of_file`, but the digest is remembered while the file's stat is the same. That spares every compile
    /// from reading the whole compiler.
    pub fn of_installed_file(path: &Path, host: &Host) -> io::Result<Self> {
        let (start, stat) = (Moment::now(), FileStat::of(path));
        let dir = state_dir::all_in(state_dir::LASTING, host)
            .find_map(|dir| dir.ensure_subdir(DIGESTS_DIR, Access::Umask).ok());
        let Some((dir, stat)) = dir.zip(stat) else { return Self::of_file(path) };
        let (name, mut record) = (blake3::hash(path.as_os_str().as_bytes()).to_string(), Vec::new());
        _ = dir
            .open_file(&name, nix::fcntl::OFlag::O_RDONLY)
            .and_then(|(mut file, _)| file.read_to_end(&mut record));
        if let Ok((known, hash)) = postcard::from_bytes::<(FileStat, String)>(&record)
            && known == stat
        {
            return Ok(Self {
                digest: Digest { hash, size_bytes: stat.size as i64 },
                content: Content::File(path.into()),
            });
        }
        let blob = Self::of_file(path)?;
        if stat.predates(start) && FileStat::of(path) == Some(stat) {
            _ = postcard::to_stdvec(&(stat, &blob.digest.hash))
                .map(|record| dir.replace(&name, &record, Access::Umask));
        }
        Ok(blob)
    }

    pub fn size(&self) -> u64 {
        self.digest.size_bytes as u64
    }

    pub fn reader(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.content {
            Content::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            Content::File(path) => Box::new(File::open(path)?),
        })
    }

    pub fn bytes(&self) -> io::Result<Arc<[u8]>> {
        match &self.content {
            Content::Bytes(bytes) => Ok(bytes.clone()),
            Content::File(path) => fs::read(path).map(Into::into),
        }
    }
}

/// A writer that makes the digest of what passes through it, and refuses more than a limit.
pub struct Hasher<W> {
    inner: W,
    context: Context,
    size: u64,
    limit: u64,
}

impl<W> Hasher<W> {
    pub fn new(inner: W, limit: u64) -> Self {
        Self { inner, context: Context::new(&SHA256), size: 0, limit }
    }

    pub fn finish(self) -> Digest {
        let bytes = self.context.finish();
        let hash = bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        Digest { hash, size_bytes: self.size as i64 }
    }
}

impl<W: Write> Write for Hasher<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.size += bytes.len() as u64;
        if self.size > self.limit {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.context.update(bytes);
        self.inner.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
