//! The private directories in which one user's compiles share state. Their paths depend on neither `HOME` nor
//! `TMPDIR`, which differ from one build to the next.

use std::fs::File;

use nix::unistd::geteuid;

use super::{
    dir::{self, Access, Dir},
    host::Host,
};

/// The parents for state that sandboxed builds share too. The sandboxes of Portage and Bazel both allow writes to
/// /dev/shm, and neither replaces it by a private copy.
pub const SHARED_WITH_SANDBOXES: &[&str] = &["/dev/shm", "/tmp"];
/// The parents for state that should outlast a restart, as files in /var/tmp do.
pub const LASTING: &[&str] = &["/var/tmp", "/dev/shm"];

/// Opens or creates `rocwrap-UID` in each of `parents`. A directory of that name is skipped unless it is private
/// to this user.
pub fn all_in<'a>(parents: &'a [&str], host: &'a Host) -> impl Iterator<Item = Dir> + 'a {
    parents.iter().filter_map(|parent| {
        let parent = Dir::open(host.system_path_or_own(parent).as_ref()).ok()?;
        let own = parent.ensure_subdir(&format!("rocwrap-{}", geteuid()), Access::Exactly(dir::PRIVATE));
        own.ok().filter(Dir::is_private)
    })
}

/// Opens or makes a file in the first directory from [`all_in`] that can hold it.
pub fn file_in(parents: &[&str], name: &str, host: &Host) -> Option<File> {
    all_in(parents, host).find_map(|dir| dir.ensure_file(name).ok())
}
