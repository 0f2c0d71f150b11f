//! Tells this distro's package manager from `/etc/os-release`.

use std::fs;

use crate::sys::host::Host;

#[derive(Clone, Copy, PartialEq)]
pub enum Manager {
    Pacman,
    Emerge,
    Apt,
    Dnf,
}

/// A field of `/etc/os-release`.
pub fn os_release(host: &Host, key: &str) -> Option<String> {
    let read = |path| fs::read_to_string(host.system_path(path)).ok();
    let text = read("/etc/os-release").or_else(|| read("/usr/lib/os-release"))?;
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?;
    Some(value.trim().trim_matches(['"', '\'']).to_owned())
}

impl Manager {
    pub fn of(host: &Host) -> Option<Self> {
        let names = ["ID", "ID_LIKE"].map(|key| os_release(host, key).unwrap_or_default()).join(" ");
        names.split_whitespace().find_map(|name| match name {
            "arch" => Some(Self::Pacman),
            "gentoo" => Some(Self::Emerge),
            "debian" | "ubuntu" => Some(Self::Apt),
            "fedora" | "rhel" => Some(Self::Dnf),
            _ => None,
        })
    }

    pub fn command(self) -> &'static str {
        match self {
            Self::Pacman => "pacman -S",
            Self::Emerge => "emerge",
            Self::Apt => "apt install",
            Self::Dnf => "dnf install",
        }
    }

    /// Fills in `{dev}` and `{N}`, the LLVM version, in a package name from the table.
    pub fn spell(self, name: &str, llvm_major: Option<u32>) -> String {
        let name = name.replace("{dev}", if matches!(self, Self::Dnf) { "devel" } else { "dev" });
        match llvm_major {
            Some(major) => name.replace("{N}", &major.to_string()),
            None => name.replace("-{N}", "").replace(":{N}", ""),
        }
    }
}
