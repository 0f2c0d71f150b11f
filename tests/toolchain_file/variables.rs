//! What a project sees of the toolchain file. No language is enabled, so these are quick.

use crate::{
    assert_says, cmake, need, sandbox, seen,
    support::{Outcome, Sandbox},
};

const SPELLINGS: [&str; 4] =
    ["CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS", "GPU_BUILD_TARGETS"];

fn configure(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.ok("rocwrap generate cmake --out out");
    cmake(sandbox, &format!("-G Ninja -S src/bare -B build --toolchain ../out/toolchain.cmake {arguments}"))
}

#[track_caller]
fn assert_targets(sandbox: &Sandbox, expected: &str) {
    let seen = seen(sandbox);
    assert_eq!(SPELLINGS.map(|name| seen[name].as_str()), [expected; 4]);
}

#[test]
fn every_spelling_has_the_configured_targets_and_a_replaced_list_is_reported() {
    let mut sandbox = need!(sandbox("gfx1030 gfx90a:xnack+"));
    sandbox.set("ROCWRAP_MODE", "replace");
    let configured = configure(&sandbox, "-DAMDGPU_TARGETS=gfx900").ok();
    assert_targets(&sandbox, "gfx1030;gfx90a:xnack+");
    assert_says(&configured.stdout, &["building for gfx1030;gfx90a:xnack+", "asks for gfx900"]);
}

#[test]
fn by_default_a_request_may_narrow_the_list_and_keeps_its_wavefront_size() {
    let mut sandbox = need!(sandbox("gfx1030 gfx1010 gfx906"));
    let said = configure(&sandbox, "-DGPU_TARGETS=gfx1010").ok().stdout;
    assert_targets(&sandbox, "gfx1010");
    assert_says(&said, &["not built for gfx1030, gfx906"]);

    let said = configure(&sandbox, "-DGPU_TARGETS=gfx1031").ok().stdout;
    assert_targets(&sandbox, "gfx1030;gfx1010");
    assert_says(&said, &["in place of gfx1031, and not for gfx906"]);
    assert!(!configure(&sandbox, "").ok().stdout.contains("rocwrap:"), "it is said once");

    sandbox.set("ROCWRAP_TARGETS", "gfx906");
    configure(&sandbox, "").fails_with(&["gfx1031", "ROCWRAP_MODE=replace"]);
}

#[test]
fn under_fill_a_requested_list_stays_until_it_is_withdrawn() {
    let mut sandbox = need!(sandbox("gfx1030"));
    sandbox.set("ROCWRAP_MODE", "fill");
    configure(&sandbox, "-DGPU_TARGETS='gfx900;gfx906'").ok();
    assert_targets(&sandbox, "gfx900;gfx906");
    sandbox.set("ROCWRAP_TARGETS", "gfx908");
    configure(&sandbox, "").ok();
    assert_targets(&sandbox, "gfx900;gfx906");
    configure(&sandbox, "-DGPU_TARGETS=").ok();
    assert_targets(&sandbox, "gfx908");
}

#[test]
fn under_intersect_the_variables_hold_what_both_name() {
    let mut sandbox = need!(sandbox("gfx1030 gfx906"));
    sandbox.set("ROCWRAP_MODE", "intersect");
    configure(&sandbox, "-DCMAKE_HIP_ARCHITECTURES='gfx900;gfx906'").ok();
    assert_targets(&sandbox, "gfx906");
    configure(&sandbox, "-DCMAKE_HIP_ARCHITECTURES=gfx900").fails_with(&["intersect"]);
}

#[test]
fn with_no_target_cmake_is_kept_from_guessing() {
    let sandbox = need!(sandbox("gfx000"));
    configure(&sandbox, "").ok();
    assert_eq!(seen(&sandbox)["CMAKE_HIP_ARCHITECTURES"], "OFF");
    assert_eq!(seen(&sandbox)["GPU_TARGETS"], "");
}

#[test]
fn the_users_own_values_win_and_last() {
    let sandbox = need!(sandbox("gfx1030"));
    configure(&sandbox, "-DCMAKE_C_COMPILER=/usr/bin/gcc -DCMAKE_PREFIX_PATH=/mine").ok();
    configure(&sandbox, "").ok();
    let seen = seen(&sandbox);
    assert_eq!(seen["CMAKE_C_COMPILER"], "/usr/bin/gcc");
    assert_eq!(sandbox.path("out/bin/clang++").to_str().unwrap(), seen["CMAKE_CXX_COMPILER"]);
    assert!(seen["CMAKE_PREFIX_PATH"].starts_with("/mine;"));
}

#[test]
fn chains_to_another_toolchain_file_however_it_is_named() {
    let mut sandbox = need!(sandbox("gfx1030"));
    let mine =
        sandbox.write("m \"${i}ne.cmake", "set(MINE yes)\nset(CMAKE_AR /my/ar)\nset(GPU_TARGETS gfx1010)\n");
    let chained = |sandbox: &Sandbox| {
        let seen = seen(sandbox);
        assert_eq!([&seen["MINE"], &seen["CMAKE_AR"]], ["yes", "/my/ar"]);
        assert_targets(sandbox, "gfx1030");
        std::fs::remove_dir_all(sandbox.path("build")).unwrap();
    };
    configure(&sandbox, &format!("'-DROCWRAP_CHAIN={}'", mine.display())).ok();
    chained(&sandbox);

    sandbox.ok(&format!("rocwrap generate cmake --out out --chain '{}'", mine.display()));
    cmake(&sandbox, "-G Ninja -S src/bare -B build --toolchain ../out/toolchain.cmake").ok();
    chained(&sandbox);

    sandbox.set("CMAKE_TOOLCHAIN_FILE", mine);
    let run = "rocwrap run --for aotriton --source src/aotriton --";
    sandbox.ok(&format!("{run} {run} cmake -G Ninja -S src/bare -B build"));
    chained(&sandbox);
}

#[test]
fn refuses_what_cmake_could_not_use() {
    let sandbox = need!(sandbox("gfx1030"));
    sandbox.run("rocwrap generate cmake --out my-hipcc").code(2).fails_with(&["hipcc", "CMake refuses"]);
    sandbox.run("rocwrap generate cmake --out 'a;b'").code(2).fails_with(&["`;`"]);
    sandbox
        .run("rocwrap generate cmake --out out --chain absent.cmake")
        .code(2)
        .fails_with(&["absent.cmake"]);
    sandbox
        .run("env ROCWRAP_TARGETS=gfx1999 rocwrap generate cmake --out out")
        .code(2)
        .fails_with(&["gfx1999"]);
    assert!(["my-hipcc", "a;b", "out"].iter().all(|dir| !sandbox.path(dir).exists()));
}
