//! The project sees the targets that the compiler builds.

use crate::{need, project, support::bench::bench};

const GENERATOR: &str = r#"
project(p LANGUAGES CXX)
set(AMDGPU_TARGETS "gfx906;gfx1010;gfx1030" CACHE STRING "")
find_package(hip REQUIRED)
file(WRITE seen "${AMDGPU_TARGETS} ${GPU_TARGETS}")
"#;

#[test]
fn a_projects_generator_gets_the_configured_list() {
    for own_toolchain in ["", "-DCMAKE_TOOLCHAIN_FILE=own.cmake"] {
        let mut bench = need!(project(GENERATOR));
        bench.write("own.cmake", "");
        bench.unset("ROCWRAP_TARGETS").config("targets = ['gfx1030']");
        bench.ok(&format!(
            "rocwrap run -- cmake -G Ninja -B build -DCMAKE_POLICY_VERSION_MINIMUM=3.5 {own_toolchain}"
        ));
        assert_eq!(bench.text("seen"), "gfx1030 gfx1030");
        bench.config("targets = ['gfx1031', 'gfx1010']");
        bench.ok("ninja -C build");
        assert_eq!(bench.text("seen"), "gfx1031;gfx1010 gfx1031;gfx1010");
    }
}

#[test]
fn a_list_on_cmakes_command_line_is_a_request() {
    let mut bench = need!(project(GENERATOR));
    bench.set("ROCWRAP_TARGETS", "gfx1030,gfx1010");
    bench.ok("rocwrap run -- cmake -G Ninja -B build -DAMDGPU_TARGETS=gfx1010");
    assert_eq!(bench.text("seen"), "gfx1010 gfx1010");
    bench.run("rocwrap run -- cmake -B build -DGPU_TARGETS=gfx90a").fails_with(&["wavefronts"]);
}

#[test]
fn a_project_keeps_its_list_when_nothing_gives_targets() {
    let bench = need!(project(&GENERATOR.replace("find_package(hip REQUIRED)", ""))).without_targets();
    bench.ok("rocwrap run -- cmake -G Ninja -B build");
    assert_eq!(bench.text("seen"), "gfx906;gfx1010;gfx1030 ");
}

#[test]
fn the_users_toolchain_file_is_still_read() {
    let mut bench = need!(project("project(p NONE)\nfile(WRITE seen \"${MINE} ${GPU_TARGETS}\")"));
    let own = bench.write("own.cmake", "set(MINE yes)");
    bench.set("CMAKE_TOOLCHAIN_FILE", own);
    bench.ok("rocwrap run -- rocwrap run -- cmake -G Ninja -B build");
    assert_eq!(bench.text("seen"), "yes gfx1030");
}

#[test]
fn a_list_in_a_variable_is_a_request() {
    let mut bench = need!(bench());
    bench.unset("ROCWRAP_TARGETS").config("targets = ['gfx1030', 'gfx1010']");
    let show = "rocwrap run -- sh -c 'echo $PYTORCH_ROCM_ARCH $GPU_ARCHS $(amdgpu-arch)'";
    for (variables, expected) in [
        ("PYTORCH_ROCM_ARCH=gfx1010", "gfx1010 gfx1010 gfx1010\n"),
        ("GPU_ARCHS=gfx1100", "gfx1030;gfx1010 gfx1030;gfx1010 gfx1030 gfx1010\n"),
        ("GPU_ARCHS=all", "gfx1030;gfx1010 gfx1030;gfx1010 gfx1030 gfx1010\n"),
        ("ROCWRAP_MODE=intersect 'GPU_ARCHS=gfx90a;gfx1030'", "gfx1030 gfx1030 gfx1030\n"),
        ("ROCWRAP_MODE=fill GPU_ARCHS=gfx90a", "gfx90a gfx90a gfx90a\n"),
        // What an earlier run has handed over is no request.
        (
            "ROCWRAP_TARGETS=gfx1010 rocwrap run -- env -u ROCWRAP_TARGETS",
            "gfx1030;gfx1010 gfx1030;gfx1010 gfx1030 gfx1010\n",
        ),
    ] {
        assert_eq!(bench.ok(&format!("env {variables} {show}")), expected, "{variables}");
    }
    assert!(
        bench.run(&format!("env GPU_ARCHS=gfx1100 {show}")).stderr.contains("GPU_ARCHS asks for gfx1100")
    );
    bench.run(&format!("env GPU_ARCHS=gfx90a {show}")).code(2).fails_with(&["GPU_ARCHS", "wavefronts"]);
}

#[test]
fn gentoos_use_flags_are_never_overwritten() {
    let mut bench = need!(bench());
    bench.set("EBUILD_PHASE", "configure");
    let show = "rocwrap run -- sh -c 'echo ${AMDGPU_TARGETS-unset}'";
    assert_eq!(bench.ok(show), "unset\n");
    assert_eq!(bench.ok(&format!("env AMDGPU_TARGETS=gfx1100 {show}")), "gfx1100\n");
}
