//! Reads files within a budget. Their paths may come from a forged entry, and so may lead anywhere.

use std::{
    fs::{self, File},
    io::{self, Read},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use nix::libc::{O_NOCTTY, O_NONBLOCK};

use crate::cache::key::Digest;

/// The most that one reader reads in all. A compiler with its libraries is a tenth of this.
const BUDGET: u64 = 4 << 30;
/// The most of those bytes that it keeps in memory.
const MEMORY_BUDGET: u64 = 1 << 30;

/// Each method gives `None` for anything but a regular file, and for a file that is over the budget.
#[derive(Default)]
pub struct BoundedReader {
    read: AtomicU64,
    loaded: AtomicU64,
}

impl BoundedReader {
    pub fn digest(&self, path: &Path) -> Option<Digest> {
        let (file, size) = self.open(path)?;
        let mut hasher = blake3::Hasher::new();
        (hasher.update_reader(file).ok()?.count() == size).then(|| hasher.finalize().into())
    }

    pub fn content(&self, path: &Path) -> Option<Vec<u8>> {
        let (mut file, size) = self.open(path)?;
        spend(&self.loaded, size, MEMORY_BUDGET)?;
        let mut content = Vec::new();
        content.try_reserve_exact(size as usize).ok()?;
        (file.read_to_end(&mut content).ok()? as u64 == size).then_some(content)
    }

    /// Returns a stream and the file's size. The stream ends one byte past that size, which reveals a file that is
    /// longer than it claims, such as those in /proc.
    fn open(&self, path: &Path) -> Option<(io::Take<File>, u64)> {
        // Merely opening a device or a FIFO has effects. The flags cover one that appears after this check.
        let size = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
        spend(&self.read, size, BUDGET)?;
        let file = File::options().read(true).custom_flags(O_NONBLOCK | O_NOCTTY).open(path).ok()?;
        Some((file.take(size + 1), size))
    }
}

fn spend(spent: &AtomicU64, amount: u64, budget: u64) -> Option<()> {
    let add = |spent: u64| spent.checked_add(amount).filter(|total| *total <= budget);
    spent.fetch_update(Relaxed, Relaxed, add).ok().map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_only_regular_files_of_a_true_and_bounded_size() {
        let dir = tempfile::tempdir().unwrap();
        let [fifo, sparse, small] = ["fifo", "sparse", "small"].map(|name| dir.path().join(name));
        nix::unistd::mkfifo(&fifo, nix::sys::stat::Mode::S_IRWXU).unwrap();
        File::create(&sparse).unwrap().set_len(BUDGET + 1).unwrap();
        fs::write(&small, "text").unwrap();
        let reader = BoundedReader::default();
        for path in [&fifo, &sparse, Path::new("/dev/zero"), Path::new("/proc/self/status")] {
            assert_eq!((reader.digest(path), reader.content(path)), (None, None), "{}", path.display());
        }
        assert_eq!(reader.content(&small).unwrap(), b"text");
        reader.read.store(BUDGET - 7, Relaxed);
        assert_eq!([(); 2].map(|()| reader.digest(&small).is_some()), [true, false]);
    }
}
