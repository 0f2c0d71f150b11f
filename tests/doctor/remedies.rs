//! A remedy never installs a part of another ROCm version.

use crate::{
    install::{Diagnosis, Install, ROOT, doctor},
    need,
    support::{self, Sandbox},
};

/// ROCm 6.4 in `root`, without the libraries that XLA demands.
fn system(distro: &str, root: &str) -> Option<Install> {
    let mut install = Install::new()?;
    install.remove(ROOT);
    install.add_rocm(root);
    install.write(
        format!("{root}/share/hip/version"),
        "HIP_VERSION_MAJOR=6\nHIP_VERSION_MINOR=4\nHIP_VERSION_PATCH=1\n",
    );
    install.write("sys/etc/os-release", format!("ID={distro}\n"));
    for tool in ["apt-cache", "dpkg", "dpkg-query"] {
        install.link(format!("bin/{tool}"), support::tool(tool)?);
    }
    let root = install.path(root);
    install.set("ROCM_PATH", root);
    Some(install)
}

/// Adds a suite to the lists of the system's apt.
fn offer(install: &Install, suite: &str, version: &str, packages: &[&str]) {
    install.write(
        format!("sys/etc/apt/sources.list.d/{suite}.list"),
        format!("deb [trusted=yes] file:/mirror {suite} main\n"),
    );
    let architecture = install.ok("dpkg --print-architecture").trim().to_owned();
    let entries = packages
        .iter()
        .map(|name| format!("Package: {name}\nVersion: {version}\nArchitecture: {architecture}\n\n"));
    install.write(
        format!("sys/var/lib/apt/lists/_mirror_dists_{suite}_main_binary-{architecture}_Packages"),
        entries.collect::<String>(),
    );
    install.write("sys/var/lib/dpkg/status", "");
}

fn for_xla(sandbox: &Sandbox) -> Diagnosis {
    doctor(sandbox, "--no-build --for xla")
}

#[test]
fn apt_is_held_to_the_suite_of_the_installed_rocm() {
    let install = need!(system("debian", "sys/usr"));
    offer(&install, "stable", "6.4.3-1", &["libamdhip64-dev", "librocprim-dev"]);
    for_xla(&install).says(&["run `apt install librocprim-dev libhipcub-dev`"]);
    offer(&install, "sid", "7.2.4-1", &["libamdhip64-dev", "librocprim-dev", "libhipcub-dev"]);
    for_xla(&install)
        .says(&["run `apt install -t stable librocprim-dev`, and build hipcub from source for ROCm 6.4"]);
    offer(&install, "stable", "7.0.0-1", &["libamdhip64-dev", "librocprim-dev"]);
    for_xla(&install).says(&[
        "get rocprim, hipcub for ROCm 6.4 from where the rest of it came (apt would install ROCm 7.",
    ]);
}

#[test]
fn portage_is_given_the_version() {
    let install = need!(system("gentoo", "sys/usr"));
    for_xla(&install).says(&["run `emerge '=sci-libs/rocPRIM-6.4*' '=sci-libs/hipCUB-6.4*'`"]);
}

#[test]
fn packages_of_amd_that_install_side_by_side_keep_their_version() {
    let install = need!(system("ubuntu", "sys/opt/rocm-6.4.1"));
    install.write("sys/opt/rocm-6.4.1/.info/version", "6.4.1-83\n");
    for_xla(&install).says(&["run `apt install rocprim-dev hipcub-dev`"]);
    install.write(
        "sys/var/lib/dpkg/status",
        "Package: rocm-core6.4.1\nStatus: install ok installed\nVersion: 6.4.1\nArchitecture: all\n",
    );
    for_xla(&install).says(&["run `apt install rocprim-dev6.4.1 hipcub-dev6.4.1`"]);
}

#[test]
fn no_package_is_added_to_a_rocm_that_came_without() {
    for distro in ["arch", "gentoo", "debian", "fedora"] {
        let install = need!(system(distro, "home/therock"));
        let report = for_xla(&install).says(&["get rocprim, hipcub for ROCm 6.4", "~/therock"]);
        assert!(!report.0["findings"].to_string().contains("run `"), "{:#}", report.0["findings"]);
    }
}

/// Debian sid's apt would install ROCm 6.4 beside experimental's 7.2.
#[test]
fn the_real_apt_installs_rocm_7_beside_rocm_7() {
    need!(support::on_system("rocm7"));
    let mut sandbox = Sandbox::new();
    sandbox.set("ROCWRAP_TARGETS", "gfx1100");
    let findings = for_xla(&sandbox).0["findings"].to_string();
    let commands = findings.split('`').filter_map(|text| text.strip_prefix("apt install "));
    let plans: String =
        commands.map(|arguments| sandbox.ok(&format!("apt-get --simulate install {arguments}"))).collect();
    let rocm = plans.lines().filter(|line| {
        ["Inst libroc", "Inst libhip", "Inst libmiopen"].iter().any(|it| line.starts_with(it))
    });
    let rocm: Vec<_> = rocm.collect();
    assert!(rocm.len() > 5 && rocm.iter().all(|line| line.contains("(7.")), "{plans}");
}

#[test]
fn therocks_packages_are_named_with_their_series() {
    let mut install = need!(system("ubuntu", "sys/opt/rocm/core-10.1"));
    install.add_rocm("sys/opt/rocm/core-7.14");
    install.unset("ROCM_PATH");
    for_xla(&install).says(&["run `apt install amdrocm-ccl-dev10.1`", "amdrocm-blas-dev10.1"]);
}

#[test]
fn a_wheel_that_is_still_packed_is_pointed_out() {
    let site = "sys/usr/local/lib/python3.13/dist-packages";
    let mut install = need!(system("debian", &format!("{site}/_rocm_sdk_core")));
    install.write(format!("{site}/rocm_sdk_devel/_devel.tar"), "");
    install.write_executable("sys/usr/local/bin/hipcc", "#!/usr/bin/python3\n");
    let path = format!("{}:{}", install.path("bin").display(), install.path("sys/usr/local/bin").display());
    install.unset("ROCM_PATH").set("PATH", path);
    doctor(&install, "--no-build").says(&["dist-packages/_rocm_sdk_core", "run `rocm-sdk init`"]);
}
