//! Hints, second installs and impostors.

use std::{env::consts::ARCH, fs};

use rocwrap::{context::Context, sys::host::Host, wrapper::persona::Persona};

use crate::{
    fake::{self, explain},
    support::{ROCWRAP, Sandbox},
};

fn two_installs() -> Sandbox {
    let mut sandbox = fake::debian();
    fake::amd(&sandbox, "sys/opt/rocm", "7.2.1", 22);
    sandbox.set("ROCWRAP_TARGETS", "gfx1030");
    sandbox
}

fn set_path(sandbox: &mut Sandbox, name: &str, relative: &str) {
    let path = sandbox.path(relative);
    sandbox.set(name, path);
}

fn paths_outside(words: &[String], root: &str) -> Vec<String> {
    words
        .iter()
        .filter(|word| word.contains('/') && !word.contains(root) && !word.contains("/gcc/"))
        .cloned()
        .collect()
}

#[test]
fn every_part_comes_from_the_chosen_install() {
    let mut sandbox = two_installs();
    assert_eq!(paths_outside(&explain(&sandbox, "-- k.hip"), "/opt/rocm"), [""; 0]);
    assert_eq!(paths_outside(&explain(&sandbox, "-- --rocm-path=sys/usr k.hip"), "/usr"), [""; 0]);
    for variable in ["ROCM_PATH", "HIP_PATH"] {
        set_path(&mut sandbox, variable, "sys/usr");
        assert_eq!(paths_outside(&explain(&sandbox, "-- k.hip"), "/usr"), [""; 0]);
        sandbox.unset(variable);
    }
    set_path(&mut sandbox, "HIP_CLANG_PATH", "sys/usr/lib/llvm-21/bin");
    assert_eq!(paths_outside(&explain(&sandbox, "-- k.hip"), "/usr"), [""; 0]);
}

#[test]
fn the_config_wins_over_flags_and_variables() {
    let mut sandbox = two_installs();
    sandbox.config(&format!("toolchain.rocm = {:?}", sandbox.path("sys/usr")));
    sandbox.set("ROCM_PATH", "/gone").set("HIP_CLANG_PATH", "/gone");
    assert_eq!(paths_outside(&explain(&sandbox, "-- --rocm-path=/opt/rocm k.hip"), "/usr"), [""; 0]);
}

#[test]
fn a_wrong_hint_is_named_and_the_installs_are_listed() {
    let mut sandbox = two_installs();
    sandbox.write("empty/file", "");
    for name in [
        "ROCM_PATH",
        "HIP_PATH",
        "HIP_CLANG_PATH",
        "DEVICE_LIB_PATH",
        "HIP_DEVICE_LIB_PATH",
        "ROCWRAP_TOOLCHAIN_ROCM",
        "ROCWRAP_LLVM",
    ] {
        for dir in ["gone", "empty"] {
            set_path(&mut sandbox, name, dir);
            sandbox.run("rocwrap -c k.hip").code(2).fails_with(&[
                name,
                dir,
                "opt/rocm (HIP 7.2.1)",
                "usr (HIP 6.4.43484)",
            ]);
        }
        sandbox.unset(name);
    }
    for flag in ["--rocm-path", "--hip-path", "--rocm-device-lib-path", "--hip-device-lib-path"] {
        sandbox.run(&format!("rocwrap {flag}=empty -c k.hip")).fails_with(&[flag, "opt/rocm (HIP 7.2.1)"]);
    }
}

#[test]
fn an_incomplete_install_is_passed_over_unless_it_is_named() {
    let mut sandbox = two_installs();
    fs::remove_dir_all(sandbox.path("sys/opt/rocm/include")).unwrap();
    assert_eq!(explain(&sandbox, "-- k.hip")[0], "/usr/lib/llvm-21/bin/clang++");
    set_path(&mut sandbox, "ROCM_PATH", "sys/opt/rocm");
    sandbox.run("rocwrap -c k.hip").fails_with(&["ROCM_PATH", "runtime-only"]);
}

#[test]
fn a_missing_part_is_an_error_that_says_where_rocwrap_looked() {
    let mut sandbox = fake::debian();
    sandbox.set("ROCWRAP_TARGETS", "gfx1030");
    fs::remove_dir_all(sandbox.path("sys/usr/lib/llvm-21/lib/clang/21/amdgcn")).unwrap();
    sandbox.run("rocwrap -c k.hip").fails_with(&[
        "no usable device bitcode",
        "lib/amdgcn/bitcode",
        "rocm-device-libs",
    ]);
    sandbox.ok("rocwrap -c plain.cpp");
    fake::system().run("rocwrap -c k.hip").fails_with(&["no usable clang", "toolchain.llvm"]);
}

#[test]
fn neither_rocwrap_nor_ccache_is_taken_for_the_compiler() {
    let mut sandbox = fake::debian();
    fake::program(&sandbox, "tools/ccache");
    sandbox.link("ccache/clang++", sandbox.path("tools/ccache"));
    sandbox.link("ccache/g++", sandbox.path("tools/ccache"));
    fake::program(&sandbox, "tools/distcc");
    sandbox.link("distcc/clang++", sandbox.path("tools/distcc"));
    sandbox.link("link/clang++", ROCWRAP);
    sandbox.write_executable("copy/clang++", fs::read(ROCWRAP).unwrap());
    sandbox.write_executable("script/clang++", "#!/bin/sh\nexec rocwrap \"$@\"\n");
    for dir in ["ccache", "distcc", "link", "copy", "script"] {
        let path = format!("{0}/{dir}:{0}/bin:{0}/sys/usr/bin", sandbox.root().display());
        set_path(sandbox.set("PATH", path), "HIP_CLANG_PATH", dir);
        assert_eq!(explain(&sandbox, "-- -c a.cpp")[0], "/usr/lib/llvm-21/bin/clang++", "{dir}");
        assert!(sandbox.ok("rocwrap config").contains("usr/bin/g++-16\""));
    }
}

#[test]
fn an_install_kept_in_a_generated_directory_is_no_part_of_it() {
    let mut sandbox = fake::debian();
    sandbox.set("ROCWRAP_TARGETS", "gfx1030").ok("rocwrap generate root --out toolchains");
    fake::amd(&sandbox, "toolchains/newer", "7.2.1", 22);
    let clang = |sandbox: &Sandbox| explain(sandbox, "-- -c a.hip").remove(0);
    set_path(&mut sandbox, "ROCM_PATH", "toolchains");
    set_path(&mut sandbox, "HIP_CLANG_PATH", "toolchains/lib/llvm/bin");
    assert_eq!(clang(&sandbox), "/usr/lib/llvm-21/bin/clang++");
    set_path(sandbox.set("HIP_CLANG_PATH", ""), "ROCM_PATH", "toolchains/newer");
    assert!(clang(&sandbox).contains("toolchains/newer/"), "{}", clang(&sandbox));
}

#[test]
fn one_complete_gcc_is_chosen() {
    let mut sandbox = fake::debian();
    fake::gcc(&sandbox, 14);
    fake::gcc(&sandbox, 15);
    let chosen = |sandbox: &Sandbox| {
        explain(sandbox, "-- a.cpp")
            .iter()
            .find_map(|word| Some(word.strip_prefix("--gcc-install-dir=")?.rsplit('/').next()?.to_owned()))
            .unwrap()
    };
    assert_eq!(chosen(&sandbox), "16");
    fs::remove_file(sandbox.path(format!("sys/usr/lib/gcc/{ARCH}-linux-gnu/16/cc1plus"))).unwrap();
    assert_eq!(chosen(&sandbox), "15");
    assert_eq!(chosen(sandbox.set("CXX", "ccache g++-14")), "14");
    assert_eq!(chosen(sandbox.set("ROCWRAP_HOST_COMPILER", "gcc-15")), "15");
    sandbox
        .set("ROCWRAP_HOST_COMPILER", "g++-16")
        .run("rocwrap a.cpp")
        .fails_with(&["toolchain.host_compiler", "no cc1plus"]);
}

#[test]
fn a_linked_gcc_is_known_by_its_resolved_path() {
    let config = crate::golden::gentoo_tree("sys").ok("rocwrap config");
    assert!(config.contains(&format!("gcc-bin/14/{ARCH}-pc-linux-gnu-g++\"")), "{config}");
}

#[test]
fn a_commands_rocm_path_counts_whatever_was_asked_before() {
    let sandbox = fake::debian();
    fake::amd(&sandbox, "mine", "7.2.1", 22);
    let env = [("ROCWRAP_SYSTEM_ROOT".into(), sandbox.path("sys").into())].into();
    let context = Context::load(Host { env, cwd: sandbox.root().into(), ..Host::default() }).unwrap();
    for (flag, root) in [("-g", "sys/usr"), ("--rocm-path=mine", "mine"), ("-g", "sys/usr")] {
        let words = [flag, "-c", "a.cpp"].map(Into::into).into();
        let plan = Persona::Rocwrap.answer(words, &context).unwrap().plan.unwrap();
        assert!(plan.program.starts_with(sandbox.path(root)), "{flag}: {plan:?}");
    }
}
