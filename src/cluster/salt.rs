//! The salt of this user's actions. The protocol cannot remove a result from the server's action cache, but a new salt
//! gives every action a new digest, under which the server has no result.

use std::{fs::File, io::Read, os::unix::fs::FileExt};

use crate::sys::{host::Host, state_dir};

const FILE: &str = "cluster-salt-v1";
const LENGTH: usize = 16;

fn file(host: &Host) -> Option<File> {
    state_dir::file_in(state_dir::LASTING, FILE, host)
}

/// The salt is empty until it is first renewed, so that all users of a server share its results.
pub fn read(host: &Host) -> Vec<u8> {
    let mut salt = Vec::new();
    _ = file(host).map(|file| file.take(LENGTH as u64).read_to_end(&mut salt));
    salt
}

pub fn renew(host: &Host) {
    let mut salt = [0; LENGTH];
    if getrandom::fill(&mut salt).is_ok() {
        _ = file(host).map(|file| file.write_all_at(&salt, 0));
    }
}
