//! Finds the paths of generated roots in arbitrary bytes. A root may lie anywhere, so every absolute path in
//! the bytes is followed through the file system, one directory at a time, until it reaches a root or does
//! not exist.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::Path,
    rc::Rc,
};

use camino::Utf8Path;
use memchr::{memchr_iter, memmem};

use super::leak::Leak;
use crate::{
    generate::default_dir::ROOTS_DIR,
    toolchain::{
        file_list::FileList,
        real_paths::{Root, is_in_name},
    },
};

/// A limit on the directories followed for one path, since links can form a cycle. No root lies this deep.
const MAX_DEPTH: usize = 64;
const MAX_NAME_BYTES: usize = 255;

/// A cache of the directories that have been read so far, by their paths.
#[derive(Default)]
pub struct Roots(HashMap<Vec<u8>, Rc<Directory>>);

struct Directory {
    root: Option<(Root, FileList)>,
    /// The names of its entries that are not plain files. `None` if it may be entered but not listed, as
    /// `/home` often is.
    children: Option<HashSet<Vec<u8>>>,
    longest_name: usize,
}

impl Roots {
    /// Returns every path of a root in `text`, in order. No two overlap.
    pub fn leaks(&mut self, text: &[u8]) -> Vec<Leak> {
        let (mut leaks, top) = (Vec::<Leak>::new(), self.directory(b"/"));
        for start in memchr_iter(b'/', text) {
            if leaks.last().is_none_or(|last| last.bytes.end <= start) {
                leaks.extend(self.leak_from(&top, text, start, start, 0));
            }
        }
        // A root in the default directory is recognised by its name even if it has been deleted. Its real
        // paths are then unknown, so the file can only be reported.
        let marker = format!("/{ROOTS_DIR}/");
        let is_known = |at: usize| {
            let next = leaks.partition_point(|leak| leak.bytes.end <= at);
            leaks.get(next).is_some_and(|leak| leak.bytes.contains(&at))
        };
        let deleted = memmem::find_iter(text, &marker).filter(|&at| !is_known(at)).filter_map(|at| {
            let name = text
                .get(at + marker.len()..)?
                .get(..16)
                .filter(|name| name.iter().all(u8::is_ascii_hexdigit))?;
            Some(Leak { bytes: at..at, named: format!("...{marker}{}", name.escape_ascii()), real: None })
        });
        let deleted: Vec<_> = deleted.collect();
        leaks.extend(deleted);
        leaks.sort_by_key(|leak| leak.bytes.start);
        leaks
    }

    /// Follows the path that begins at `start` one directory further, and so on until it reaches a root.
    /// `parent` is the directory `text[start..slash]`.
    fn leak_from(
        &mut self,
        parent: &Directory,
        text: &[u8],
        start: usize,
        slash: usize,
        depth: usize,
    ) -> Option<Leak> {
        let rest = &text[slash + 1..];
        let longest =
            rest.iter().take(parent.longest_name).take_while(|byte| !b"/\0\n".contains(byte)).count();
        // A directory's name may hold spaces and punctuation, so each such byte is tried as its end, longest
        // name first.
        let lengths =
            (1..=longest).rev().filter(|&length| rest.get(length).is_none_or(|&byte| !is_in_name(byte)));
        lengths.into_iter().find_map(|length| {
            let end = slash + 1 + length;
            let exists = match &parent.children {
                Some(children) => children.contains(&rest[..length]),
                None => Path::new(OsStr::from_bytes(&text[start..end])).is_dir(),
            };
            let directory = exists.then(|| self.directory(&text[start..end]))?;
            let goes_on = text.get(end) == Some(&b'/') && depth < MAX_DEPTH;
            directory
                .leak_at(text, start)
                .or_else(|| self.leak_from(goes_on.then_some(&directory)?, text, start, end, depth + 1))
        })
    }

    fn directory(&mut self, path: &[u8]) -> Rc<Directory> {
        self.0
            .entry(path.to_owned())
            .or_insert_with(|| Directory::read(OsStr::from_bytes(path).as_ref()).into())
            .clone()
    }
}

impl Directory {
    fn read(path: &Path) -> Self {
        let children: Option<HashSet<_>> = fs::read_dir(path).ok().map(|entries| {
            let entries =
                entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
            entries.map(|entry| entry.file_name().into_encoded_bytes()).collect()
        });
        let root =
            Utf8Path::from_path(path).and_then(|dir| Some((Root::at(dir)?, FileList::read(dir).ok()?)));
        let longest_name =
            children.as_ref().map_or(MAX_NAME_BYTES, |names| names.iter().map(Vec::len).max().unwrap_or(0));
        Self { root, children, longest_name }
    }

    fn leak_at(&self, text: &[u8], start: usize) -> Option<Leak> {
        let (root, file_list) = self.root.as_ref()?;
        let mention = root.mention_at(text, start)?;
        let top = mention.within.iter().next().unwrap_or_default();
        let is_the_users = !file_list.covers(top.as_ref()) && root.dir.join(top).exists();
        (!is_the_users).then(|| Leak {
            named: String::from_utf8_lossy(&text[mention.bytes.clone()]).into_owned(),
            real: root.real_path(&mention.within),
            bytes: mention.bytes,
        })
    }
}
