//! Writes a tree to disk. The directory's [`FileList`] records what rocwrap wrote there, and no other file is
//! ever replaced or deleted.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink},
    path::Path,
};

use camino::{Utf8Path, Utf8PathBuf};

use super::{Tree, tree::Entry};
use crate::{
    error::{Error, Result},
    sys::glob,
    toolchain::file_list::{self, FileList},
};

const STAGE_PREFIX: &str = ".rocwrap-stage";

impl Entry {
    /// Identifies the entry's type and content. The text is stored in the file list, so its form must not
    /// change.
    fn digest(&self) -> String {
        match self {
            Self::File { content, executable } => {
                format!("{}:{}", if *executable { "program" } else { "file" }, blake3::hash(content))
            }
            Self::Link(target) => format!("link:{target}"),
        }
    }

    /// Returns the digest of the file or link at `path`, or `None` if there is nothing or a directory.
    fn digest_at(path: &Utf8Path) -> io::Result<Option<String>> {
        let Ok(metadata) = path.symlink_metadata() else { return Ok(None) };
        Ok(match metadata.file_type() {
            kind if kind.is_dir() => None,
            kind if kind.is_symlink() => Some(Self::Link(path.read_link_utf8()?).digest()),
            kind if kind.is_file() => Some(
                Self::File {
                    content: fs::read(path)?,
                    executable: metadata.permissions().mode() & 0o100 != 0,
                }
                .digest(),
            ),
            _ => Some("special".into()),
        })
    }

    fn create(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::File { content, executable } => File::options()
                .write(true)
                .create_new(true)
                .mode(if *executable { 0o777 } else { 0o666 })
                .open(path)?
                .write_all(content),
            Self::Link(target) => symlink(target, path),
        }
    }
}

impl Tree {
    /// Brings the directory up to date. Every conflict is found, and every new file is staged, before the
    /// first change is made. Each file is then put in place by one rename.
    pub fn write(&self) -> Result<()> {
        let dir = self.dir();
        let failed = |error| Error::io("write to", dir, error);
        fs::create_dir_all(dir).map_err(failed)?;
        let _lock =
            nix::fcntl::Flock::lock(File::open(dir).map_err(failed)?, nix::fcntl::FlockArg::LockExclusive)
                .map_err(|(_, errno)| failed(errno.into()))?;
        // This process holds the lock, so any staging directory was left by a run that was killed.
        for abandoned in glob::expand(dir, &format!("{STAGE_PREFIX}*")) {
            _ = fs::remove_dir_all(abandoned);
        }
        let old = FileList::read(dir)?;
        let new = FileList::new(self.entries.iter().map(|(path, entry)| (path.clone(), entry.digest())));
        let stale = self.stale(&old).map_err(failed)?;
        let changed = self.changed(&old, &new, &stale)?;
        if changed.is_empty() && old == new {
            return Ok(());
        }
        // A list of both the old and the new files is written first, and the final list last. If the update
        // is killed in between, the next run still recognises every file as rocwrap's.
        let mut both = old;
        for (path, digests) in &new.written {
            both.written.entry(path.clone()).or_default().extend(digests.iter().cloned());
        }
        let [first, last] =
            [both, new].map(|list| Entry::File { content: list.to_json(), executable: false });
        let list_path = Utf8Path::new(file_list::FILE_NAME);
        let steps: Vec<_> =
            [(list_path, &first)].into_iter().chain(changed).chain([(list_path, &last)]).collect();
        self.commit(&steps, &stale).map_err(failed)
    }

    fn commit(&self, steps: &[(&Utf8Path, &Entry)], stale: &BTreeSet<Utf8PathBuf>) -> io::Result<()> {
        let stage = tempfile::Builder::new().prefix(STAGE_PREFIX).tempdir_in(self.dir())?;
        let staged = |index: usize| stage.path().join(index.to_string());
        steps.iter().enumerate().try_for_each(|(index, (_, entry))| entry.create(&staged(index)))?;
        for path in stale {
            fs::remove_file(self.dir().join(path))?;
            // Remove the directories that this has emptied. `remove_dir` fails at the first that holds more.
            _ = path
                .ancestors()
                .skip(1)
                .take_while(|dir| *dir != "")
                .try_for_each(|dir| fs::remove_dir(self.dir().join(dir)));
        }
        for (index, (path, _)) in steps.iter().enumerate() {
            let path = self.dir().join(path);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::rename(staged(index), path)?;
        }
        Ok(())
    }

    /// Returns the files to delete: those that an earlier run wrote, this tree lacks, and nobody has changed
    /// since.
    fn stale(&self, old: &FileList) -> io::Result<BTreeSet<Utf8PathBuf>> {
        let mut stale = BTreeSet::new();
        for path in old
            .written
            .keys()
            .filter(|path| !self.entries.contains_key(*path) && self.obstacle_above(path).is_none())
        {
            if Entry::digest_at(&self.dir().join(path))?.is_some_and(|digest| old.owns(path, &digest)) {
                stale.insert(path.clone());
            }
        }
        Ok(stale)
    }

    /// Returns the outermost ancestor of `path` that is a file or a link on disk, where a directory is
    /// needed. A write through a link would land outside the tree.
    fn obstacle_above<'a>(&self, path: &'a Utf8Path) -> Option<&'a Utf8Path> {
        path.ancestors()
            .skip(1)
            .filter(|dir| {
                *dir != "" && self.dir().join(dir).symlink_metadata().is_ok_and(|metadata| !metadata.is_dir())
            })
            .last()
    }

    /// Returns the entries that differ from what is on disk. Fails if one would overwrite a file of the
    /// user's.
    fn changed(
        &self,
        old: &FileList,
        new: &FileList,
        stale: &BTreeSet<Utf8PathBuf>,
    ) -> Result<Vec<(&Utf8Path, &Entry)>> {
        let in_the_way = |path: &Utf8Path| {
            let what = if old.written.contains_key(path) {
                "has been changed since rocwrap wrote it"
            } else {
                "was not written by rocwrap"
            };
            Error::new(format!("{} {what}, and would be overwritten", self.dir().join(path)))
                .remedy("move it away, or choose another directory; nothing was changed")
        };
        let mut changed = Vec::new();
        for (path, entry) in &self.entries {
            assert!(
                path.ancestors().skip(1).all(|dir| !self.entries.contains_key(dir)),
                "{path} lies below another entry"
            );
            let on_disk = self.dir().join(path);
            match self.obstacle_above(path) {
                Some(obstacle) if !stale.contains(obstacle) => return Err(in_the_way(obstacle)),
                Some(_) => {}
                None => match Entry::digest_at(&on_disk)
                    .map_err(|error| Error::io("read", &on_disk, error))?
                {
                    Some(digest) if old.written.contains_key(path) && new.owns(path, &digest) => continue,
                    Some(digest) if !old.owns(path, &digest) => return Err(in_the_way(path)),
                    None if on_disk.is_dir() && !self.empties(path, stale) => return Err(in_the_way(path)),
                    _ => {}
                },
            }
            changed.push((path.as_path(), entry));
        }
        Ok(changed)
    }

    /// Whether deleting the stale files also removes the directory `dir`.
    fn empties(&self, dir: &Utf8Path, stale: &BTreeSet<Utf8PathBuf>) -> bool {
        let mut children = self.dir().join(dir).read_dir_utf8().into_iter().flatten().flatten().peekable();
        children.peek().is_some()
            && children.all(|child| {
                let path = dir.join(child.file_name());
                stale.contains(&path)
                    || child.file_type().is_ok_and(|kind| kind.is_dir()) && self.empties(&path, stale)
            })
    }
}
