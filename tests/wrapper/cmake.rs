//! `-DCMAKE_HIP_COMPILER=rocwrap` and nothing else.

use crate::{
    bench::{Bench, bench},
    need,
    support::{BARE_KERNEL, tool},
};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/cmake");

fn with_cmake() -> Option<Bench> {
    tool("cmake")?;
    Some(bench()?.without_targets())
}

fn configure(bench: &Bench, source: &str, options: &str) -> String {
    bench.ok(&format!("cmake -S '{source}' -B 'build dir' -DCMAKE_HIP_COMPILER=rocwrap {options}"))
}

fn example_holds(bench: &Bench, options: &str, targets: &str) {
    configure(bench, EXAMPLE, options);
    bench.run("cmake --build 'build dir'").quiet();
    assert!(bench.ok("'build dir/saxpy'").starts_with("started"));
    assert_eq!(bench.targets_in("build dir/saxpy"), targets);
}

/// A project in the HIP language alone, which configures faster.
fn small_project(bench: &Bench, body: &str) {
    bench.write("p/k.hip", format!("{BARE_KERNEL}int main() {{}}"));
    let head = "cmake_minimum_required(VERSION 3.21)\nproject(p HIP)\nadd_executable(k k.hip)\ntarget_compile_options(k PRIVATE -nogpuinc)";
    bench.write("p/CMakeLists.txt", format!("{head}\n{body}"));
}

#[test]
fn targets_from_the_config() {
    let bench = need!(with_cmake());
    bench.config("targets = ['gfx1030', 'gfx900']");
    example_holds(&bench, "", "gfx1030 gfx900");
    assert!(bench.text("build dir/CMakeCache.txt").contains("CMAKE_HIP_ARCHITECTURES:STRING=gfx1030;gfx900"));
    assert!(bench.path("build dir/CMakeFiles/rocwrap-root").exists());
}

#[test]
fn targets_from_cmake_alone() {
    example_holds(&need!(with_cmake()), "-DCMAKE_HIP_ARCHITECTURES=gfx90a:xnack+", "gfx90a:xnack+");
}

#[test]
fn a_config_overrides_the_project_even_where_clang_lacks_its_targets() {
    let bench = need!(with_cmake());
    bench.config("targets = 'gfx1010'\nmode = 'replace'");
    example_holds(&bench, "'-DCMAKE_HIP_ARCHITECTURES=gfx906;gfx9999'", "gfx1010");
}

#[test]
fn features_survive_in_fill_mode() {
    let bench = need!(with_cmake());
    bench.config("targets = 'gfx90a:xnack-'\nmode = 'fill'");
    small_project(&bench, "");
    // As in ggml, the project's prefix path leads CMake to an enumerator that finds no GPU.
    bench.write_executable("other/bin/rocm_agent_enumerator", "#!/bin/sh\n");
    configure(&bench, "p", &format!("-DCMAKE_PREFIX_PATH={}", bench.path("other").display()));
    bench.ok("cmake --build 'build dir'");
    assert_eq!(bench.targets_in("build dir/k"), "gfx90a:xnack-");
}

#[test]
fn with_no_target_it_configures_and_the_build_says_how_to_set_one() {
    let mut bench = need!(with_cmake());
    small_project(&bench, "");
    bench.write("tmp/.keep", "");
    let temporary = bench.path("tmp");
    bench.set("TMPDIR", &temporary);
    configure(&bench, "p", "");
    assert_eq!(temporary.read_dir().unwrap().count(), 1, "a note between the probes was left behind");
    bench.run("cmake --build 'build dir'").fails_with(&["no GPU target is set", "ROCWRAP_TARGETS"]);
}

#[test]
fn a_probe_for_a_target_gets_a_true_answer() {
    let bench = need!(with_cmake());
    bench.config("targets = 'gfx1010'");
    small_project(
        &bench,
        r#"include(CheckCompilerFlag)
        set(CMAKE_REQUIRED_DEFINITIONS -nogpuinc)
        check_compiler_flag(HIP --offload-arch=gfx900 OTHER)
        check_compiler_flag(HIP --offload-arch=gfx1999 UNBUILDABLE)
        check_compiler_flag(HIP -ffast-math FLAG)
        enable_language(CXX)
        check_compiler_flag(CXX "-xhip;--offload-arch=gfx906:xnack-" CXX_OTHER)
        check_compiler_flag(CXX "-xhip;--offload-arch=gfx9999" CXX_UNKNOWN)
        message(STATUS "answers ${OTHER},${UNBUILDABLE},${FLAG},${CXX_OTHER},${CXX_UNKNOWN}.")"#,
    );
    let output = configure(&bench, "p", "-DCMAKE_CXX_COMPILER=rocwrap -DCMAKE_HIP_ARCHITECTURES=gfx9999");
    assert!(output.contains("answers 1,,1,1,."), "{output}");
}

/// Kokkos chooses its GPU by an option of its own, and adds that target to whatever CMake passes.
#[test]
fn a_target_that_the_project_adds_to_cmakes_list_decides_the_wavefront_size() {
    let bench = need!(with_cmake());
    bench.config("targets = 'gfx1030'");
    small_project(&bench, "target_compile_options(k PRIVATE --offload-arch=gfx90a)");
    configure(&bench, "p", "");
    bench.run("cmake --build 'build dir'").fails_with(&["this command is for gfx90a,", "64 lanes"]);

    bench.config("targets = 'gfx1030 gfx90a'");
    let said = bench.run("rocwrap run -- cmake --build 'build dir'").ok().stderr;
    assert!(said.contains("building for gfx90a (") && said.contains("not for gfx1030"), "{said}");
    assert_eq!(bench.targets_in("build dir/k"), "gfx90a");
}
