//! Where more parts of an installed ROCm can be had without mixing in another version.

use std::process::Command;

use super::Manager;
use crate::{
    sys::{host::Host, text},
    target::join,
    toolchain::discover::Hip,
};

pub enum Supplier {
    Distro,
    /// AMD's repositories for apt and dnf. Packages that install side by side end in their ROCm's version.
    Amd {
        suffix: String,
    },
    /// AMD's later repositories, which TheRock builds. Each series of ROCm has packages that end in its number.
    TheRock {
        suffix: String,
    },
    /// A tarball, a wheel or a build from source, to which no package can add.
    NoPackages,
}

impl Supplier {
    pub fn of(host: &Host, manager: Manager, hip: Option<&Hip>) -> Self {
        let opt_rocm = host.system_path("/opt/rocm");
        let root = hip.map_or(&opt_rocm, |hip| &hip.root);
        let is_from_amd = root.as_str().starts_with(opt_rocm.as_str()) && root.join(".info").is_dir();
        // /opt/rocm holds links into the directory of one series.
        let real = root.join("include").canonicalize_utf8().unwrap_or_default();
        let series =
            real.iter().filter(|_| root.starts_with(&opt_rocm)).find_map(|name| name.strip_prefix("core-"));
        match manager {
            Manager::Apt | Manager::Dnf if series.is_some() => {
                Self::TheRock { suffix: series.unwrap_or_default().into() }
            }
            Manager::Apt | Manager::Dnf if is_from_amd => {
                let version = hip.map(|hip| join(hip.rocm_version(), "."));
                let suffix = version.filter(|it| is_installed(host, manager, &format!("rocm-core{it}")));
                Self::Amd { suffix: suffix.unwrap_or_default() }
            }
            Manager::Pacman if *root == opt_rocm => Self::Distro,
            _ if hip.is_none() || *root == host.system_path("/usr") => Self::Distro,
            _ => Self::NoPackages,
        }
    }

    /// An installed package whose version is that of ROCm.
    pub fn versioned_package(&self) -> String {
        match self {
            Self::Amd { suffix } => format!("rocm-core{suffix}"),
            _ => "libamdhip64-dev".into(),
        }
    }
}

/// One version of a package in one of apt's suites, such as `sid`.
pub struct Offer {
    pub package: String,
    pub suite: String,
    pub version: Vec<u32>,
}

/// Reads apt's lists as they are, with no download. There are no offers if it has none.
pub fn apt_offers(host: &Host, packages: &[String]) -> Vec<Offer> {
    let root = format!("-oDir={}", host.system_path("/"));
    let listing = Command::new("apt-cache").args([&root, "madison"]).args(packages).output();
    let listing = listing.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default();
    let offer = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [package, "|", version, "|", _, component, .., "Packages"] => Some(Offer {
            package: package.into(),
            suite: component.split('/').next()?.into(),
            version: text::numbers(version).into_iter().take(2).collect(),
        }),
        _ => None,
    };
    listing.lines().filter_map(offer).collect()
}

fn is_installed(host: &Host, manager: Manager, package: &str) -> bool {
    let (program, query) =
        if manager == Manager::Apt { ("dpkg-query", "--status") } else { ("rpm", "--query") };
    let root = format!("--root={}", host.system_path("/"));
    let status = Command::new(program).args([&root, query, package]).output();
    status.is_ok_and(|it| it.status.success())
}
