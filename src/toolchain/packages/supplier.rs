//! Works out where the installed ROCm came from, so that a remedy adds parts of the same version.

use std::process::Command;

use super::manager::Manager;
use crate::{
    sys::{host::Host, text},
    target::join,
    toolchain::discover::Hip,
};

pub enum Supplier {
    Distro,
    /// AMD's repositories for apt and dnf. If the install is one of several side by side, its package names
    /// end in its version, which is `suffix`.
    Amd {
        suffix: String,
    },
    /// AMD's later repositories, which TheRock builds. Their package names end in the ROCm series, which is
    /// `suffix`.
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
        // TheRock's packages install into `/opt/rocm/core-SERIES`, and fill /opt/rocm with links into that.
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

/// Returns the versions of the packages in apt's local lists, which are not updated. Without lists there are
/// none.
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
