//! The directories in which the linker and the dynamic loader look for libraries without being told.

use std::env::consts::ARCH;

use camino::Utf8Path;

use super::{
    glob,
    host::{Host, file_id},
    text,
};

/// Clang passes these directories to the linker with `-L`, and the loader searches them too.
pub const SYSTEM: &[&str] = &["/usr/lib/{}", "/lib/{}", "/usr/lib64", "/lib64", "/usr/lib", "/lib"];
/// GNU ld and gold also search these directories, after all others.
pub const LOCAL: &[&str] = &["/usr/local/lib/{}", "/usr/local/lib64", "/usr/local/lib"];

/// Replaces the `{}` in a directory's name by Debian's multiarch name for this machine.
pub fn multiarch(dir: &str) -> String {
    dir.replace("{}", &format!("{ARCH}-linux-gnu"))
}

pub fn is_system_dir(dir: &Utf8Path, host: &Host) -> bool {
    SYSTEM.iter().any(|system| file_id(host.system_path(&multiarch(system))) == file_id(dir))
}

/// Whether a program finds libraries in `dir` without an rpath.
pub fn loader_finds(dir: &Utf8Path, host: &Host) -> bool {
    let etc = host.system_path("/etc");
    let mut configs = glob::expand_all(&etc, &["ld.so.conf", "ld.so.conf.d/*.conf"])
        .filter_map(|file| text::read(file).ok()?);
    is_system_dir(dir, host)
        || configs.any(|config| {
            config
                .lines()
                .any(|line| line.starts_with('/') && file_id(host.system_path(line.trim())) == file_id(dir))
        })
}
