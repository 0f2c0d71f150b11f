//! Variables, second installs, compiler caches and generated toolchains.

use std::{fs::File, time::SystemTime};

use crate::{
    install::{BIN, Install, ROOT, doctor, quick},
    need, support,
};

#[test]
fn every_stale_variable_is_listed_and_the_rest_is_still_examined() {
    let mut install = need!(Install::new());
    install.set("ROCM_PATH", "/nowhere/rocm-5.7").set("HIP_CLANG_PATH", "/nowhere/llvm");
    let report = doctor(&install, "")
        .is(&["error stale-variable", "error stale-variable"])
        .says(&["ROCM_PATH names /nowhere/rocm-5.7", "HIP_CLANG_PATH names /nowhere/llvm"]);
    assert_eq!(report.0["parts"]["hip"]["path"], install.path(ROOT).to_str().unwrap());
    assert_eq!(report.0["variables"]["ROCM_PATH"], "/nowhere/rocm-5.7");

    install.config(&format!("toolchain.rocm = '{}'", install.path(ROOT).display()));
    quick(&install).is(&["warning stale-variable", "warning stale-variable"]);
}

#[test]
fn every_wrong_setting_is_listed() {
    let install = need!(Install::new());
    install.config("[toolchain]\nrocm = '/nowhere'\nbitcode = '/'\nhost_compiler = 'g++-3'\n");
    let report = quick(&install).is(&["error wrong-setting"; 3]).says(&[
        "toolchain.rocm",
        "toolchain.bitcode",
        "toolchain.host_compiler",
    ]);
    assert_eq!(report.0["settings"]["toolchain.rocm"]["value"], "/nowhere");
}

#[test]
fn a_second_install_is_harmless_until_something_leads_to_it() {
    let mut install = need!(Install::new());
    install.add_rocm("sys/opt/rocm-5");
    install.remove("sys/opt/rocm-5/lib/libamdhip64.so");
    install.write("sys/opt/rocm-5/lib/libamdhip64.so", "");
    quick(&install).is(&["note other-install"]);

    install.write_executable("sys/opt/rocm-5/bin/hipcc", "");
    let root = install.path(ROOT);
    install.set("ROCM_PATH", root);
    install.link("bin/hipcc", install.path("sys/opt/rocm-5/bin/hipcc"));
    quick(&install).is(&["warning mixed-installs", "note other-install"]).says(&["hipcc is"]);
    install.remove("bin/hipcc");

    for (variable, path) in [
        ("HIP_CLANG_PATH", "lib/llvm/bin"),
        ("DEVICE_LIB_PATH", "amdgcn/bitcode"),
        ("LD_LIBRARY_PATH", "lib"),
        ("CPATH", "include"),
        ("ROCM_HOME", ""),
    ] {
        let (other, own) = (install.path("sys/opt/rocm-5").join(path), install.path(ROOT).join(path));
        quick(install.set(variable, other))
            .is(&["warning mixed-installs", "note other-install"])
            .says(&[variable]);
        quick(install.set(variable, own)).is(&["note other-install"]);
    }
}

#[test]
fn a_second_install_on_the_default_path() {
    let install = need!(Install::new());
    install.add_rocm("sys/usr");
    quick(&install).is(&["warning mixed-installs"]).says(&["default path"]);
}

#[test]
fn headers_and_runtime_of_different_releases() {
    let install = need!(Install::new());
    install.write(
        format!("{ROOT}/share/hip/version"),
        "HIP_VERSION_MAJOR=8\nHIP_VERSION_MINOR=0\nHIP_VERSION_PATCH=1\n",
    );
    quick(&install).is(&["error mixed-installs"]).says(&["HIP 8.0.1", "libamdhip64.so."]);
}

#[test]
fn a_cache_in_a_variable() {
    let mut install = need!(Install::new());
    quick(install.set("CXX", "ccache g++").set("CMAKE_CXX_COMPILER_LAUNCHER", "ccache")).is(&[]);
    quick(install.set("CXX", "rocwrap"))
        .is(&["note cache-in-front"])
        .says(&["unset CMAKE_CXX_COMPILER_LAUNCHER"]);

    install.unset("CMAKE_CXX_COMPILER_LAUNCHER").set("CXX", "/usr/bin/sccache rocwrap");
    quick(&install).is(&["note cache-in-front"]).says(&["take sccache out of CXX", "cache.launcher"]);
    quick(install.unset("CXX").set("CMAKE_HIP_COMPILER_LAUNCHER", "ccache")).is(&["note cache-in-front"]);
}

#[test]
fn a_cache_under_the_name_of_a_compiler() {
    let mut install = need!(Install::new());
    install.link("masquerade/hipcc", need!(support::tool("ccache")));
    install.alias("hipcc");
    let [cache, own] = ["masquerade", "bin"].map(|dir| install.path(dir).display().to_string());
    quick(install.set("PATH", format!("{own}:{cache}"))).is(&[]);
    quick(install.set("PATH", format!("{cache}:{own}")))
        .is(&["note cache-in-front"])
        .says(&[&format!("put {own} before {cache}")]);
    let dir = install.path("cache");
    quick(install.set("ROCWRAP_CACHE_DIR", dir)).is(&[]);
}

#[test]
fn a_cache_in_a_cmake_build() {
    let install = need!(Install::new());
    install.link("bin/make", need!(support::tool("make")));
    install.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(demo CXX)\n");
    let cmake = need!(support::tool("cmake"));
    let settings =
        "-DCMAKE_CXX_COMPILER=rocwrap -DCMAKE_CXX_COMPILER_WORKS=1 -DCMAKE_CXX_COMPILER_LAUNCHER=ccache";
    install.ok(&format!("{} -B out {settings}", cmake.display()));

    quick(&install).is(&[]);
    doctor(&install, "--no-build out").is(&["note cache-in-front"]).says(&["-DCMAKE_CXX_COMPILER_LAUNCHER="]);
}

#[test]
fn a_generated_toolchain_that_has_fallen_behind() {
    let mut install = need!(Install::new());
    install.ok("rocwrap run --out root -- /bin/true");
    install.run("rocwrap run --out root -- rocwrap doctor --no-build").ok();
    doctor(&install, "--no-build root").is(&[]);
    doctor(install.set("ROCWRAP_TARGETS", "gfx906"), "--no-build root")
        .is(&["note pinned-settings-differ"])
        .says(&["targets"]);

    File::open(install.path(BIN).join("clang")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    quick(&install).is(&[]);
    doctor(&install, "--no-build root").is(&["error stale-toolchain"]).says(&["clang++ has changed"]);
    let root = install.path("root");
    quick(install.set("ROCM_PATH", root)).is(&["error stale-toolchain"]);
}

#[test]
fn a_root_is_written_for_an_install_that_has_a_directory_named_rocwrap() {
    let install = need!(Install::new());
    install.write(format!("{ROOT}/share/rocwrap/notes.txt"), "");
    install.ok("rocwrap generate root --out root");
    assert!(install.path("root/share/rocwrap/real-paths.cmake").is_file());
    assert!(!install.path(ROOT).join("share/rocwrap/real-paths.cmake").exists());
}
