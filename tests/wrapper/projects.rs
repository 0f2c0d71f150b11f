//! Real projects, and the usual ways to call hipcc, unpatched.

use std::path::PathBuf;

use crate::{
    bench::{Bench, bench},
    need,
    support::{data_dir, on_recent_system, on_system, skip, tool},
};

fn with_cmake() -> Option<Bench> {
    tool("cmake")?;
    bench()
}

fn source(name: &str) -> Option<PathBuf> {
    Some(data_dir().join(name)).filter(|dir| dir.exists()).or_else(|| skip(name))
}

fn program_starts(bench: &Bench, program: &str) {
    assert_eq!(bench.ok(program), "started\n");
    assert_eq!(bench.targets_in(program), "gfx1030");
}

fn cmake_project(bench: &Bench, body: &str, variables: &str) {
    bench.write("k.cpp", bench.read("k.hip"));
    bench.write("CMakeLists.txt", format!("cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\n{body}"));
    bench.ok(&format!("rocwrap run -- env {variables} cmake -B build"));
    bench.ok("rocwrap run -- cmake --build build");
    program_starts(bench, "build/k");
}

#[test]
fn a_makefile_that_assumes_opt_rocm() {
    need!(tool("make"));
    let bench = need!(bench());
    bench.write("Makefile", "ROCM_PATH ?= /opt/rocm\nk: k.hip\n\t$(ROCM_PATH)/bin/hipcc --offload-arch=gfx1010 -isystem $(ROCM_PATH)/include -L$(ROCM_PATH)/lib $< -o $@\n");
    let said = bench.run("rocwrap run -- make").ok().stderr;
    assert_eq!(said, "rocwrap: building for gfx1030 (from ROCWRAP_TARGETS) in place of gfx1010\n");
    program_starts(&bench, "./k");
}

#[test]
fn find_package_hip_with_hipcc() {
    cmake_project(
        &need!(with_cmake()),
        "find_package(hip REQUIRED)\nadd_executable(k k.cpp)\ntarget_link_libraries(k hip::device)",
        "CXX=hipcc",
    );
}

#[test]
fn findhip() {
    let body = "list(APPEND CMAKE_MODULE_PATH $ENV{ROCM_PATH}/lib/cmake/hip)\nfind_package(HIP MODULE REQUIRED)\n\
                set_source_files_properties(k.cpp PROPERTIES HIP_SOURCE_PROPERTY_FORMAT 1)\nhip_add_executable(k k.cpp)";
    cmake_project(&need!(with_cmake()), body, "");
}

#[test]
fn rocrand() {
    need!(on_system("bookworm"));
    let (bench, source) = (need!(with_cmake()), need!(source("rocrand")));
    bench.ok(&format!("cp -r {} source", source.display()));
    bench.ok("rocwrap run -- env CXX=hipcc cmake -S source -B build -DBUILD_HIPRAND=OFF");
    bench.ok("rocwrap run -- cmake --build build");
    assert_eq!(bench.targets_in("build/library/librocrand.so"), "gfx1030");
}

fn ggml_builds(configure: &str, kernels: &[&str]) {
    need!(on_recent_system());
    let (bench, source) = (need!(with_cmake()), need!(source("ggml")));
    bench.write(
        "CMakeLists.txt",
        format!("cmake_minimum_required(VERSION 3.21)\nproject(p C CXX)\nadd_subdirectory({source:?} ggml)"),
    );
    bench.ok(&configure.replace(
        "OPTIONS",
        "-G Ninja -B build -DGGML_HIP=ON -DGGML_CPU=OFF -DGGML_CCACHE=OFF -DGPU_TARGETS=gfx1010",
    ));
    let known = bench.ok("ninja -C build -t targets all");
    for kernel in kernels {
        let mut targets = known.lines().filter_map(|line| line.split(':').next());
        let object = targets.find(|target| target.ends_with(&format!("/{kernel}.cu.o"))).unwrap();
        bench.ok(&format!("ninja -C build {object}"));
        assert_eq!(bench.targets_in(format!("build/{object}")), "gfx1030");
    }
}

#[test]
fn ggml_with_rocwrap_as_the_hip_compiler() {
    ggml_builds("cmake OPTIONS -DCMAKE_HIP_COMPILER=rocwrap", &["scale", "arange"]);
}

#[test]
fn ggml_by_its_documented_hipconfig_recipe() {
    ggml_builds(
        r#"rocwrap run -- sh -c 'HIPCXX="$(hipconfig -l)/clang" HIP_PATH="$(hipconfig -R)" cmake OPTIONS'"#,
        &["clamp", "acc"],
    );
}
