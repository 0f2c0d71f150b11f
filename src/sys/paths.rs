//! Arithmetic on paths.

use std::path::{Component, Path, PathBuf};

/// The way to `path` from the directory `start`, which has no link in it. Both are absolute.
pub fn relative(path: &Path, start: &Path) -> PathBuf {
    let common = path.components().zip(start.components()).take_while(|(one, other)| one == other).count();
    let up = start.components().skip(common).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(common)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

/// Clang leaves a leading `./` off the names in a dependency list.
pub fn without_dot(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}

/// The path without `.` and `..`, for people to read. After a link it may lead elsewhere.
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
