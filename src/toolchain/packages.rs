//! Words the remedy for a missing part as an install command for this distro, from
//! `toolchains/packages.toml`.

mod manager;
mod supplier;

use indexmap::IndexSet;

pub use self::manager::os_release;
use self::{manager::Manager, supplier::Supplier};
use crate::{sys::host::Host, target::join, toolchain::discover::Hip};

struct Row {
    name: &'static str,
    pacman: &'static str,
    emerge: &'static str,
    apt: &'static str,
    dnf: &'static str,
    amd: &'static str,
    therock: &'static str,
}

impl Row {
    const BLANK: Self = Self { name: "", pacman: "", emerge: "", apt: "", dnf: "", amd: "", therock: "" };

    fn packages(&self, manager: Manager) -> &'static str {
        match manager {
            Manager::Pacman => self.pacman,
            Manager::Emerge => self.emerge,
            Manager::Apt => self.apt,
            Manager::Dnf => self.dnf,
        }
    }
}

#[allow(clippy::needless_update, reason = "a generated row may set every field")]
static PARTS: &[Row] = table!("packages.part");

/// What is installed already, which the new packages have to suit.
#[derive(Clone, Copy, Default)]
pub struct Beside<'a> {
    pub hip: Option<&'a Hip>,
    pub llvm_major: Option<u32>,
}

/// One part, and the packages that supply it.
struct Wanted<'a> {
    part: &'a str,
    packages: Vec<String>,
    /// Whether the part is released with ROCm, so that its version has to match the installed HIP.
    is_rocm: bool,
}

/// Returns a remedy such as "run `apt install binutils`".
pub fn install_hint(host: &Host, part: &str) -> String {
    install_hint_for(host, &[part], Beside::default())
}

/// Returns one remedy for several parts. It never suggests a package of another ROCm version than `beside.hip`.
pub fn install_hint_for(host: &Host, parts: &[&str], beside: Beside) -> String {
    let Some(manager) = Manager::of(host) else {
        let version = beside.hip.map(|hip| format!(", to suit ROCm {}", series(hip)));
        return format!("install {}{}", parts.join(", "), version.unwrap_or_default());
    };
    let supplier = Supplier::of(host, manager, beside.hip);
    let mut wanted: Vec<_> = parts.iter().map(|part| Wanted::new(part, manager, &supplier, beside)).collect();
    let mut command = manager.command().to_owned();
    let mut steps = Vec::new();
    if let Some(hip) = beside.hip.filter(|_| wanted.iter().any(|it| it.is_rocm)) {
        let obstacle = match (&supplier, manager) {
            (Supplier::NoPackages, _) => Some(format!("the distro's packages did not supply {}", hip.root)),
            // TheRock's package names include the version, so they cannot install another one.
            (Supplier::TheRock { .. }, _) => None,
            (_, Manager::Apt) => choose_suite(host, &supplier, hip, &mut wanted, &mut command).err(),
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            let by_hand = join(wanted.extract_if(.., |it| it.is_rocm).map(|it| it.part), ", ");
            steps.push(format!(
                "get {by_hand} for ROCm {} from where the rest of it came ({obstacle})",
                series(hip)
            ));
        }
    }
    let packages: IndexSet<_> = wanted.iter().flat_map(|it| &it.packages).collect();
    if !packages.is_empty() {
        steps.insert(0, format!("run `{command} {}`", join(packages, " ")));
    }
    let unpackaged = join(wanted.iter().filter(|it| it.packages.is_empty()).map(|it| it.part), ", ");
    if !unpackaged.is_empty() {
        let version = beside.hip.map(|hip| format!(" for ROCm {}", series(hip))).unwrap_or_default();
        steps.push(format!(
            "build {unpackaged} from source{version} (rocwrap knows no package for this distro)"
        ));
    }
    steps.join(", and ")
}

/// If apt offers several versions of ROCm, adds `-t SUITE` to `command` for the suite with the installed
/// version, and drops the packages that this suite lacks. The error says why no suite will do.
fn choose_suite(
    host: &Host,
    supplier: &Supplier,
    hip: &Hip,
    wanted: &mut [Wanted],
    command: &mut String,
) -> Result<(), String> {
    let versioned = supplier.versioned_package();
    let names: Vec<_> = wanted.iter().flat_map(|it| &it.packages).chain([&versioned]).cloned().collect();
    let offers = supplier::apt_offers(host, &names);
    let (same, other): (Vec<_>, Vec<_>) = offers
        .iter()
        .filter(|it| it.package == versioned)
        .partition(|it| it.version == hip.rocm_version()[..2]);
    let Some(first_other) = other.first() else { return Ok(()) };
    let mut suites = same.iter().map(|it| &it.suite);
    let suite = suites.find(|suite| other.iter().all(|it| it.suite != **suite));
    let suite = suite.ok_or_else(|| format!("apt would install ROCm {}", join(&first_other.version, ".")))?;
    *command += &format!(" -t {suite}");
    for part in wanted.iter_mut().filter(|it| it.is_rocm) {
        part.packages.retain(|package| offers.iter().any(|it| it.package == *package && it.suite == *suite));
    }
    Ok(())
}

/// Returns ROCm's major and minor version, as in `7.2`.
fn series(hip: &Hip) -> String {
    join(&hip.rocm_version()[..2], ".")
}

impl<'a> Wanted<'a> {
    fn new(part: &'a str, manager: Manager, supplier: &Supplier, beside: Beside) -> Self {
        let row = PARTS.iter().find(|row| row.name == part).unwrap_or(&Row::BLANK);
        // If ROCm came from AMD's repositories, so must its other parts: the distro's would make a second
        // install.
        let (names, suffix) = match supplier {
            Supplier::Amd { suffix } if !row.amd.is_empty() => (row.amd, suffix.as_str()),
            Supplier::TheRock { suffix } if !row.therock.is_empty() => (row.therock, suffix.as_str()),
            _ => (row.packages(manager), ""),
        };
        // A name with `{N}` is one of the distro's LLVM packages, whose versions do not follow ROCm's.
        let is_rocm = !row.amd.is_empty() && !names.contains("{N}");
        let package = |name| match (manager.spell(name, beside.llvm_major), beside.hip) {
            // Portage offers several versions of ROCm at once, so the atom has to name the installed one.
            (name, Some(hip)) if is_rocm && manager == Manager::Emerge => {
                format!("'={name}-{}*'", series(hip))
            }
            (name, _) => name + suffix,
        };
        Self { part, packages: names.split_whitespace().map(package).collect(), is_rocm }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn hint(os_release: &str, amd: bool, parts: &[&str], llvm_major: Option<u32>) -> String {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("etc")).unwrap();
        fs::write(root.path().join("etc/os-release"), os_release).unwrap();
        if amd {
            fs::create_dir_all(root.path().join("opt/rocm/.info")).unwrap();
        }
        let env = [("ROCWRAP_SYSTEM_ROOT".into(), root.path().into())].into();
        install_hint_for(&Host { env, ..Host::default() }, parts, Beside { hip: None, llvm_major })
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
