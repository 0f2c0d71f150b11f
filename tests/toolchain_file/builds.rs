//! Real HIP builds from the toolchain file.

use crate::{
    assert_says, cmake, need, sandbox, seen,
    support::{Sandbox, on_recent_system, rocm, tool},
};

#[track_caller]
fn build_holds(sandbox: &Sandbox, targets: &str, greeting: &str) {
    cmake(sandbox, "--build build").ok();
    sandbox.ok(&format!("rocwrap inspect build/program --expect {targets}"));
    assert_eq!(sandbox.ok("build/program").trim(), greeting);
}

/// The build also has a target with features, a toolchain path with a space, and a change of flags.
#[test]
fn the_hip_language_builds_and_follows_the_settings() {
    let mut sandbox = need!(sandbox("gfx1030,gfx90a:xnack-"));
    let generate = "rocwrap generate cmake --out 'tool chain'";
    sandbox.ok(generate);
    cmake(&sandbox, "-G Ninja -S src/language -B build --toolchain '../tool chain/toolchain.cmake'").quiet();
    build_holds(&sandbox, "gfx1030,gfx90a:xnack-", "started");
    let seen_first = seen(&sandbox);
    assert_eq!(seen_first["CMAKE_CROSSCOMPILING"], "FALSE");
    assert_says(&seen_first["CMAKE_AR"], &["llvm-ar"]);

    sandbox.ok(generate);
    assert_says(&cmake(&sandbox, "--build build").ok().stdout, &["no work to do"]);

    sandbox.set("ROCWRAP_TARGETS", "gfx906");
    sandbox.ok(generate);
    build_holds(&sandbox, "gfx906", "started");

    sandbox.config(r#"flags.host.add = ['-DGREETING="changed"']"#);
    sandbox.ok(generate);
    build_holds(&sandbox, "gfx906", "changed");
}

/// `hip::device` gives HIP flags to the C++ compiler, so that compiler has to be rocwrap too.
#[test]
fn the_hip_package_builds_from_a_preset_with_make_and_follows_the_targets() {
    let mut sandbox = need!(sandbox("gfx1030,gfx900"));
    need!(tool("make"));
    sandbox.set("ROCWRAP_MODE", "replace").write(
        "src/package/CMakePresets.json",
        r#"{"version": 3, "configurePresets": [{"name": "rocwrap", "generator": "Unix Makefiles",
            "binaryDir": "${sourceDir}/../../build", "toolchainFile": "${sourceDir}/../../out/toolchain.cmake",
            "cacheVariables": {"GPU_TARGETS": "gfx908"}}]}"#,
    );
    sandbox.ok("rocwrap generate cmake --out out");
    cmake(&sandbox, "-S src/package --preset rocwrap").quiet();
    build_holds(&sandbox, "gfx1030,gfx900", "started");

    sandbox.set("ROCWRAP_TARGETS", "gfx906");
    sandbox.ok("rocwrap generate cmake --out out");
    build_holds(&sandbox, "gfx906", "started");
    assert_eq!(seen(&sandbox)["GPU_BUILD_TARGETS"], "gfx906");
}

/// CMake scans C++20 sources for modules, with a tool that it looks for beside the compiler.
#[test]
fn a_generic_target_builds_with_cxx20_and_link_time_optimisation() {
    need!(on_recent_system());
    let sandbox = need!(sandbox("gfx11-generic"));
    sandbox.write("src/language/plain.cc", "int plain() { return 1; }\n");
    let project = sandbox.text("src/language/CMakeLists.txt");
    sandbox.write(
        "src/language/CMakeLists.txt",
        project
            + "enable_language(CXX)\nadd_library(plain STATIC plain.cc)\n\
               set_target_properties(plain PROPERTIES CXX_STANDARD 20 INTERPROCEDURAL_OPTIMIZATION ON)\n",
    );
    sandbox.ok("rocwrap generate cmake --out out");
    cmake(&sandbox, "-G Ninja -S src/language -B build --toolchain ../out/toolchain.cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON").quiet();
    build_holds(&sandbox, "gfx11-generic", "started");

    need!(tool("clangd-21"));
    let checked =
        sandbox.run("clangd-21 --compile-commands-dir=build --check=src/kernel.hip --check-locations=false");
    assert_says(&checked.ok().stderr, &["Loaded compilation database", "0 errors"]);
}

#[test]
fn another_clang_is_examined_afresh_and_the_users_compiler_stays() {
    need!(on_recent_system());
    let mut sandbox = need!(sandbox("gfx1030"));
    sandbox
        .write("src/bare/CMakeLists.txt", sandbox.text("src/bare/CMakeLists.txt").replace("NONE", "C CXX"));
    sandbox.ok("rocwrap generate cmake --out out");
    cmake(
        &sandbox,
        "-G Ninja -S src/bare -B build --toolchain ../out/toolchain.cmake -DCMAKE_C_COMPILER=gcc",
    )
    .quiet();
    assert!(
        seen(&sandbox)["CMAKE_CXX_COMPILER_VERSION"].starts_with(&format!("{}.", need!(rocm()).llvm_major))
    );

    sandbox.set("ROCWRAP_LLVM", "/usr/lib/llvm-23");
    sandbox.ok("rocwrap generate cmake --out out");
    cmake(&sandbox, "--build build").quiet();
    let seen = seen(&sandbox);
    assert!(seen["CMAKE_CXX_COMPILER_VERSION"].starts_with("23."));
    assert_eq!(seen["CMAKE_AR"], "/usr/lib/llvm-23/bin/llvm-ar");
    assert_eq!(seen["CMAKE_C_COMPILER_ID"], "GNU");
    assert!(!seen["CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES"].contains("clang"));
}
