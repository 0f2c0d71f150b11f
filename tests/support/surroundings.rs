//! What several suites set up around a compile, or watch while it runs.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use nix::fcntl::OFlag;

use super::Sandbox;

/// Writes `key.pem` and `cert.pem` for a server on loopback.
pub fn make_certificate(sandbox: &Sandbox) {
    sandbox.ok(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    );
}

/// Sets up a jobserver as make would, and returns its pipe.
pub fn offer_tokens(sandbox: &mut Sandbox, tokens: &[u8]) -> File {
    sandbox.ok("mkfifo tokens");
    let path = sandbox.path("tokens");
    let mut pool =
        File::options().read(true).write(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(&path).unwrap();
    pool.write_all(tokens).unwrap();
    sandbox.set("MAKEFLAGS", format!("-j --jobserver-auth=fifo:{}", path.display()));
    pool
}

/// The IDs of the living processes that work in `dir` or below it.
pub fn processes_in(dir: &Path) -> Vec<u32> {
    let ids =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter(|id| fs::read_link(format!("/proc/{id}/cwd")).is_ok_and(|cwd| cwd.starts_with(dir))).collect()
}

/// Those of them that run lld. rocwrap's stand-in has the linker's name too, but not its program.
pub fn linkers_in(dir: &Path) -> Vec<u32> {
    let is_lld =
        |id: &u32| fs::read_link(format!("/proc/{id}/exe")).is_ok_and(|program| program.ends_with("lld"));
    processes_in(dir).into_iter().filter(is_lld).collect()
}
