//! The cache under real build systems, with the real HIP headers.

use std::fs;

use crate::{
    need,
    project::Project,
    support::{self, PROGRAM},
};

#[test]
fn hipcc_adds_a_target_and_the_program_links_and_starts() {
    let mut project = need!(Project::new());
    project.alias("hipcc");
    project.write("k.hip", PROGRAM);
    project.compiler = "hipcc".to_owned();
    project.ok(&project.line(""));
    project.set("ROCWRAP_TARGETS", "gfx906,gfx1030");
    project.check("").are("command.partial pass.recorded=2");
    project.ok(&project.line(""));
    project.counts().are("command.hit");
    project.ok("hipcc k.o -o program");
    project.ok("rocwrap inspect program --expect gfx906,gfx1030");
    assert_eq!(project.ok("./program"), "started\n");
}

/// Bazel runs each action in a new directory of links, and calls it `/proc/self/cwd`.
#[test]
fn the_crosstool_hits_across_sandboxes() {
    let mut project = need!(Project::new());
    project.alias("rocwrap-crosstool");
    project
        .source_of_value("#ifdef __HIP_DEVICE_COMPILE__\n#include \"gpu.h\"\n#else\n#define VALUE 0\n#endif");
    project.write("gpu.h", "#define VALUE 1\n");
    let compile = |project: &Project, sandbox: &str, prefix: &str| {
        for file in ["k.hip", "gpu.h"] {
            project.link(format!("{sandbox}/{file}"), project.path(file));
        }
        project.ok(&format!(
            "env -C {sandbox} PWD=/proc/self/cwd {prefix} rocwrap-crosstool -x hip -nogpuinc -g -MD -MF k.d -c k.hip -o k.o"
        ));
        assert!(project.text(format!("{sandbox}/k.d")).contains("gpu.h"));
        project.read(format!("{sandbox}/k.o"))
    };
    for (sandbox, targets, expected) in [
        ("1", "gfx1030", "command.miss"),
        ("2", "gfx1030", "pass.compiled=0"),
        ("3", "gfx906,gfx1030", "pass.compiled pass.recorded=2"),
    ] {
        project.set("ROCWRAP_TARGETS", targets);
        let object = compile(&project, sandbox, "");
        project.counts().are(expected);
        assert!(object == compile(&project, &format!("{sandbox}-uncached"), "ROCWRAP_CACHE_DIR="));
    }
}

#[test]
fn cmake_and_ninja_rebuild_after_an_edit_to_a_device_only_header() {
    need!(support::tool("cmake").and(support::tool("ninja")));
    let project = need!(Project::new());
    project
        .source_of_value("#ifdef __HIP_DEVICE_COMPILE__\n#include \"gpu.h\"\n#else\n#define VALUE 0\n#endif");
    project.write("gpu.h", "#define VALUE 1\n");
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(k HIP)\nadd_library(k k.hip)\ntarget_compile_options(k PRIVATE -nogpuinc)\n",
    );
    project.ok("cmake -G Ninja -B build -DCMAKE_HIP_COMPILER=rocwrap");
    let build = |expected: &str| {
        project.counts();
        project.ok("ninja -C build");
        project.counts().are(expected);
        project.read("build/CMakeFiles/k.dir/k.hip.o")
    };
    let first = build("command.miss");
    fs::remove_file(project.path("build/CMakeFiles/k.dir/k.hip.o")).unwrap();
    assert!(build("command.hit") == first);
    project.write("gpu.h", "#define VALUE 2\n");
    assert!(build("command.partial") != first);
}
