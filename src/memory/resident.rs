//! How much memory running processes hold, in bytes.

use std::fs;

use nix::unistd::{SysconfVar, sysconf};

/// The resident size of a process, and of all that it has started.
pub fn of_tree(pid: u32) -> u64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    of(pid) + children.split_whitespace().filter_map(|child| child.parse().ok()).map(of_tree).sum::<u64>()
}

pub fn of(pid: u32) -> u64 {
    size_in(&format!("/proc/{pid}/statm")).unwrap_or(0)
}

pub fn own() -> u64 {
    size_in("/proc/self/statm").unwrap_or(0)
}

fn size_in(statm: &str) -> Option<u64> {
    let pages: u64 = fs::read_to_string(statm).ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * sysconf(SysconfVar::PAGE_SIZE).ok()?? as u64)
}
