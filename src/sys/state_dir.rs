//! The private directories in which one user's compiles meet, whatever their `HOME` and `TMPDIR` are.

use std::fs::File;

use nix::unistd::geteuid;

use super::{
    dir::{self, Access, Dir},
    host::Host,
};

/// Portage's sandbox and Bazel's both allow the first, and leave it shared.
pub const SHARED_WITH_SANDBOXES: &[&str] = &["/dev/shm", "/tmp"];
/// The first outlasts a restart of the machine.
pub const LASTING: &[&str] = &["/var/tmp", "/dev/shm"];

/// This user's directory in each of `parents`. One that another user has made under that name is passed over.
pub fn all_in<'a>(parents: &'a [&str], host: &'a Host) -> impl Iterator<Item = Dir> + 'a {
    parents.iter().filter_map(|parent| {
        let parent = Dir::open(host.system_path_or_own(parent).as_ref()).ok()?;
        let own = parent.ensure_subdir(&format!("rocwrap-{}", geteuid()), Access::Exactly(dir::PRIVATE));
        own.ok().filter(Dir::is_private)
    })
}

/// Opens or makes a file in the first of those directories that can hold it.
pub fn file_in(parents: &[&str], name: &str, host: &Host) -> Option<File> {
    all_in(parents, host).find_map(|dir| dir.ensure_file(name).ok())
}
