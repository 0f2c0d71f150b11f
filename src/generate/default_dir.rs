//! Chooses the directory for the root of `env` and `run` when there is no `--out`.

use std::{
    fs::DirBuilder,
    os::unix::fs::{DirBuilderExt, MetadataExt},
};

use camino::Utf8PathBuf;
use nix::unistd::geteuid;

use super::tree::short_digest;
use crate::{
    context::Context,
    error::{Error, Result},
    sys::host::{Host, is_mine_to_make},
};

pub const ROOTS_DIR: &str = "rocwrap-roots";

/// The directory has to outlive the command, because a build tree remembers its compiler's path. Its name is
/// a digest of the toolchain and `purpose`, so builds that differ in either get separate roots and can run at
/// once.
pub fn choose(context: &Context, purpose: &str) -> Result<Utf8PathBuf> {
    let host = &context.host;
    let in_cache = host.user_dir("XDG_CACHE_HOME", ".cache").map(|dir| dir.join(ROOTS_DIR));
    let roots = match in_cache.filter(|dir| is_mine_to_make(dir.as_ref())) {
        Some(dir) => dir,
        None => private_temporary_dir(host)?.join(ROOTS_DIR),
    };
    Ok(roots.join(short_digest(&serde_json::json!([context.toolchain()?, purpose]).to_string())))
}

/// The name is predictable, so that each `run` of a build finds the same root. Another user could therefore
/// have made the directory first, which is why its owner and mode are checked.
fn private_temporary_dir(host: &Host) -> Result<Utf8PathBuf> {
    let user = geteuid().as_raw();
    let dir = host.absolute(host.var("TMPDIR").unwrap_or("/tmp".as_ref()))?.join(format!("rocwrap-{user}"));
    _ = DirBuilder::new().mode(0o700).create(&dir);
    match dir.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() && metadata.uid() == user && metadata.mode() & 0o022 == 0 => {
            Ok(dir)
        }
        _ => Err(Error::new(format!(
            "there is no writable home, and {dir} is not a private directory of yours"
        ))
        .remedy("name a directory with --out, or set XDG_CACHE_HOME")),
    }
}
