//! Operations on paths that do not read the disk.

use std::path::{Component, Path, PathBuf};

/// Returns `path` relative to the directory `start`. Both must be absolute, and `start` must hold no link.
pub fn relative(path: &Path, start: &Path) -> PathBuf {
    let common = path.components().zip(start.components()).take_while(|(one, other)| one == other).count();
    let up = start.components().skip(common).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(common)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

/// Removes a leading `./`, as clang does for the names in a dependency list.
pub fn without_dot(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}

/// Removes `.` and `..`, for people to read. If a `..` follows a link, the result names another file.
pub fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !tidy.pop() {
            tidy.push(part);
        }
    }
    tidy
}

/// Moves an absolute path below `root`, as `--sysroot` does.
pub fn under(root: &Path, path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    root.join(path.strip_prefix("/").unwrap_or(path))
}
