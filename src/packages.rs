//! The command that installs a missing part on this distro, from `toolchains/packages.toml`.

use std::fs;

use crate::host::Host;

struct Row {
    name: &'static str,
    pacman: &'static str,
    emerge: &'static str,
    apt: &'static str,
    dnf: &'static str,
    amd: &'static str,
}

impl Row {
    const BLANK: Self = Self { name: "", pacman: "", emerge: "", apt: "", dnf: "", amd: "" };
}

#[allow(clippy::needless_update, reason = "a generated row may set every field")]
static PARTS: &[Row] = table!("packages.part");

#[derive(Clone, Copy)]
enum Manager {
    Pacman,
    Emerge,
    Apt,
    Dnf,
}

/// A remedy such as "run `apt install librocblas-dev`".
pub fn install_hint(host: &Host, part: &str) -> String {
    install_hint_for(host, &[part], None)
}

/// One remedy for several parts. `llvm_major` selects among a distro's versions of LLVM.
pub fn install_hint_for(host: &Host, parts: &[&str], llvm_major: Option<u32>) -> String {
    let Some(manager) = Manager::of(host) else {
        return format!("install {}", parts.join(", "));
    };
    // The distro's packages beside AMD's would make a second install.
    let from_amd =
        matches!(manager, Manager::Apt | Manager::Dnf) && host.system_path("/opt/rocm/.info").is_dir();
    let (mut packages, mut unpackaged) = (Vec::new(), Vec::new());
    for &part in parts {
        let row = PARTS.iter().find(|row| row.name == part).unwrap_or(&Row::BLANK);
        let names = if from_amd && !row.amd.is_empty() { row.amd } else { manager.packages(row) };
        if names.is_empty() {
            unpackaged.push(part);
        }
        for name in names.split_whitespace().map(|name| manager.spell(name, llvm_major)) {
            if !packages.contains(&name) {
                packages.push(name);
            }
        }
    }
    let install =
        (!packages.is_empty()).then(|| format!("run `{} {}`", manager.command(), packages.join(" ")));
    let build = (!unpackaged.is_empty()).then(|| {
        format!("build {} from source (rocwrap knows no package for this distro)", unpackaged.join(", "))
    });
    install.into_iter().chain(build).collect::<Vec<_>>().join(", and ")
}

/// A field of `/etc/os-release`.
pub fn os_release(host: &Host, key: &str) -> Option<String> {
    let read = |path| fs::read_to_string(host.system_path(path)).ok();
    let text = read("/etc/os-release").or_else(|| read("/usr/lib/os-release"))?;
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?;
    Some(value.trim().trim_matches(['"', '\'']).to_owned())
}

impl Manager {
    fn of(host: &Host) -> Option<Self> {
        let names = ["ID", "ID_LIKE"].map(|key| os_release(host, key).unwrap_or_default()).join(" ");
        names.split_whitespace().find_map(|name| match name {
            "arch" => Some(Self::Pacman),
            "gentoo" => Some(Self::Emerge),
            "debian" | "ubuntu" => Some(Self::Apt),
            "fedora" | "rhel" => Some(Self::Dnf),
            _ => None,
        })
    }

    fn command(self) -> &'static str {
        match self {
            Self::Pacman => "pacman -S",
            Self::Emerge => "emerge",
            Self::Apt => "apt install",
            Self::Dnf => "dnf install",
        }
    }

    fn packages(self, row: &Row) -> &'static str {
        match self {
            Self::Pacman => row.pacman,
            Self::Emerge => row.emerge,
            Self::Apt => row.apt,
            Self::Dnf => row.dnf,
        }
    }

    fn spell(self, name: &str, llvm_major: Option<u32>) -> String {
        let name = name.replace("{dev}", if matches!(self, Self::Dnf) { "devel" } else { "dev" });
        match llvm_major {
            Some(major) => name.replace("{N}", &major.to_string()),
            None => name.replace("-{N}", "").replace(":{N}", ""),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hint(os_release: &str, amd: bool, parts: &[&str], llvm_major: Option<u32>) -> String {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("etc")).unwrap();
        fs::write(root.path().join("etc/os-release"), os_release).unwrap();
        if amd {
            fs::create_dir_all(root.path().join("opt/rocm/.info")).unwrap();
        }
        let env = [("ROCWRAP_SYSTEM_ROOT".into(), root.path().into())].into();
        install_hint_for(&Host { env, ..Host::default() }, parts, llvm_major)
    }

    #[test]
    fn names_the_package_of_each_distro() {
        for (os_release, expected) in [
            ("ID=cachyos\nID_LIKE=arch", "run `pacman -S rocblas`"),
            ("ID='gentoo'", "run `emerge sci-libs/rocBLAS`"),
            ("VERSION_ID=1\nID_LIKE=\"ubuntu debian\"\r\n", "run `apt install librocblas-dev`"),
            ("ID=fedora", "run `dnf install rocblas-devel`"),
            ("ID=nixos", "install rocblas"),
        ] {
            assert_eq!(hint(os_release, false, &["rocblas"], None), expected);
        }
    }

    #[test]
    fn stays_with_the_packages_of_amd_once_they_are_installed() {
        assert_eq!(hint("ID=ubuntu", true, &["rocblas", "g++"], None), "run `apt install rocblas-dev g++`");
        assert_eq!(hint("ID=rhel", true, &["miopen"], None), "run `dnf install miopen-hip-devel`");
        assert_eq!(hint("ID=arch", true, &["lld", "clang"], None), "run `pacman -S rocm-llvm`");
    }

    #[test]
    fn selects_the_version_of_llvm() {
        assert_eq!(hint("ID=debian", false, &["lld"], Some(21)), "run `apt install lld-21`");
        assert_eq!(hint("ID=gentoo", false, &["lld"], None), "run `emerge llvm-core/lld`");
    }

    #[test]
    fn says_which_parts_have_no_package() {
        let hint = hint("ID=debian", false, &["rccl", "rocm-core"], None);
        assert!(hint.starts_with("run `apt install librccl-dev`, and build rocm-core from source"), "{hint}");
    }
}
