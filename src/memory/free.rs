//! How much more memory the machine, and each cgroup that this process is in, can give.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use crate::sys::host::Host;

/// A twentieth of each pool is left for other programs and for growth between two looks, but no more than this.
const MAX_RESERVE: i64 = 1 << 30;
/// The first version of cgroups writes "no limit" as a number that is larger than this.
const UNLIMITED: i64 = 1 << 60;

/// Where a version of cgroups has its memory controller, and what it calls the figures.
struct Controller {
    /// The second field of its line in `/proc/self/cgroup`.
    name: &'static str,
    mount: &'static str,
    limits: &'static [&'static str],
    usage: &'static str,
    /// These fields of `memory.stat` count cached files, which the kernel drops before it kills.
    reclaimable: [&'static str; 2],
}

static CONTROLLERS: [Controller; 2] = [
    Controller {
        name: "",
        mount: "/sys/fs/cgroup",
        limits: &["memory.max", "memory.high"],
        usage: "memory.current",
        reclaimable: ["active_file", "inactive_file"],
    },
    Controller {
        name: "memory",
        mount: "/sys/fs/cgroup/memory",
        limits: &["memory.limit_in_bytes"],
        usage: "memory.usage_in_bytes",
        reclaimable: ["total_active_file", "total_inactive_file"],
    },
];

pub struct Pools {
    meminfo: Utf8PathBuf,
    zfs_statistics: Utf8PathBuf,
    /// The process's cgroups that have a limit.
    cgroups: Vec<Cgroup>,
}

struct Cgroup {
    dir: Utf8PathBuf,
    controller: &'static Controller,
    limit: i64,
}

impl Pools {
    pub fn find(host: &Host) -> Self {
        let memberships = read(&host.system_path_or_own("/proc/self/cgroup"));
        let mut cgroups = Vec::new();
        for controller in &CONTROLLERS {
            let own = memberships.lines().find_map(|line| {
                let (names, path) = line.split_once(':')?.1.split_once(":/")?;
                names.split(',').any(|name| name == controller.name).then_some(path)
            });
            // A container may have its own cgroup at the top of the mount, and no directory for that path.
            for path in Utf8Path::new(own.unwrap_or_default()).ancestors() {
                let dir = host.system_path(controller.mount).join(path);
                let limit = controller.limits.iter().filter_map(|name| number_in(&dir.join(name))).min();
                cgroups.extend(limit.filter(|it| *it < UNLIMITED).map(|limit| Cgroup {
                    dir,
                    controller,
                    limit,
                }));
            }
        }
        Self {
            meminfo: host.system_path_or_own("/proc/meminfo"),
            zfs_statistics: host.system_path("/proc/spl/kstat/zfs/arcstats"),
            cgroups,
        }
    }

    /// The least that any pool has free beyond its reserve. It is negative once the reserve is in use.
    pub fn free(&self) -> Option<i64> {
        let pools = self.cgroups.iter().map(Cgroup::size_and_free).chain(self.machine());
        pools.map(|(size, free)| free - (size / 20).min(MAX_RESERVE)).min()
    }

    fn machine(&self) -> Option<(i64, i64)> {
        let (meminfo, zfs) = (read(&self.meminfo), read(&self.zfs_statistics));
        // ZFS gives up its cache on demand, which the kernel's estimate does not know.
        let zfs_cache = field(&zfs, "size").zip(field(&zfs, "c_min")).map_or(0, |(size, least)| size - least);
        let available = (field(&meminfo, "MemAvailable:")? << 10) + zfs_cache.max(0);
        Some((field(&meminfo, "MemTotal:").map_or(available, |total| total << 10), available))
    }
}

impl Cgroup {
    fn size_and_free(&self) -> (i64, i64) {
        let statistics = read(&self.dir.join("memory.stat"));
        let reclaimable: i64 =
            self.controller.reclaimable.iter().filter_map(|it| field(&statistics, it)).sum();
        let used = number_in(&self.dir.join(self.controller.usage)).unwrap_or(0) - reclaimable;
        (self.limit, self.limit - used.max(0))
    }
}

fn read(path: &Utf8Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

fn number_in(path: &Utf8Path) -> Option<i64> {
    read(path).trim().parse().ok()
}

/// The last number on the line that starts with the word `name`.
fn field(text: &str, name: &str) -> Option<i64> {
    let line = text.lines().find(|line| line.split_whitespace().next() == Some(name))?;
    line.split_whitespace().rev().find_map(|word| word.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: i64 = 1 << 20;

    /// `files` are added to a machine that has 8,000 of its 10,000 MiB free.
    fn free_mib(files: &[(&str, String)]) -> i64 {
        let root = tempfile::tempdir().unwrap();
        let meminfo = "MemTotal: 10240000 kB\nMemFree: 1 kB\nMemAvailable:  8192000 kB\n";
        for (path, text) in [("proc/meminfo", meminfo.to_owned())].iter().chain(files) {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        }
        let env = [("ROCWRAP_SYSTEM_ROOT".into(), root.path().into())].into();
        Pools::find(&Host { env, ..Host::default() }).free().unwrap() / MIB
    }

    fn mib(count: i64) -> String {
        format!("{}\n", count * MIB)
    }

    #[test]
    fn the_machine_keeps_a_reserve_and_counts_what_zfs_would_give_up() {
        assert_eq!(free_mib(&[]), 7500);
        let zfs = format!("name type data\nc_min 4 {}size 4 {}", mib(100), mib(1100));
        assert_eq!(free_mib(&[("proc/spl/kstat/zfs/arcstats", zfs)]), 8500);
    }

    #[test]
    fn the_tightest_cgroup_on_the_way_up_counts_without_its_cached_files() {
        let files = [
            ("proc/self/cgroup", "0::/user.slice/build.scope\n".to_owned()),
            ("sys/fs/cgroup/user.slice/build.scope/memory.max", "max\n".to_owned()),
            ("sys/fs/cgroup/user.slice/build.scope/memory.high", mib(6000)),
            ("sys/fs/cgroup/user.slice/memory.max", mib(4000)),
            ("sys/fs/cgroup/user.slice/memory.current", mib(3000)),
            (
                "sys/fs/cgroup/user.slice/memory.stat",
                format!("inactive_file {}active_file {}", mib(900), mib(100)),
            ),
        ];
        assert_eq!(free_mib(&files), 1800);
        assert_eq!(free_mib(&files[..3]), 5700);
    }

    #[test]
    fn a_container_has_its_first_version_cgroup_at_the_top() {
        let files = |limit| {
            [
                ("proc/self/cgroup", "4:cpu,memory:/docker/1\n0::/\n".to_owned()),
                ("sys/fs/cgroup/memory/memory.limit_in_bytes", limit),
                ("sys/fs/cgroup/memory/memory.usage_in_bytes", mib(1950)),
            ]
        };
        assert_eq!(free_mib(&files(mib(2000))), -50);
        assert_eq!(free_mib(&files("9223372036854771712\n".to_owned())), 7500);
    }
}
