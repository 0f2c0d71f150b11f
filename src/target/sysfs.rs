//! This machine's GPUs. Reading sysfs opens no device, so package sandboxes allow it.

use std::fs;

use super::Target;
use crate::sys::{glob, host::Host, text};

/// One target for each GPU, as the kernel reports it.
pub fn gpus(host: &Host) -> Vec<Target> {
    let nodes = glob::expand(&host.system_path("/sys/class/kfd/kfd/topology/nodes"), "*/properties");
    let version = |properties: String| {
        properties
            .lines()
            .find_map(|line| line.strip_prefix("gfx_target_version ")?.trim().parse::<u32>().ok())
    };
    let versions = nodes.iter().rev().filter_map(|node| version(fs::read_to_string(node).ok()?));
    // A CPU's node has version 0.
    versions
        .filter(|&version| version != 0)
        .map(|version| named(version / 10_000, version / 100 % 100, version % 100))
        .collect()
}

/// Returns the GPUs as the runtime will treat them: `HSA_OVERRIDE_GFX_VERSION` replaces the processor of each.
pub fn native(host: &Host) -> Vec<Target> {
    let mut gpus = gpus(host);
    if let Some(version) = host.var("HSA_OVERRIDE_GFX_VERSION")
        && let [major, minor, step] = text::numbers(&version.to_string_lossy())[..]
    {
        gpus.fill(named(major, minor, step));
    }
    gpus
}

fn named(major: u32, minor: u32, step: u32) -> Target {
    Target::bare(&format!("gfx{major}{minor:x}{step:x}"))
}
