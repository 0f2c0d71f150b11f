//! Files whose object embeds no GPU code.

use crate::{check_cold, cold, need, project_with_libraries, projects, runs_with};

const TARGETS: &str = "gfx900,gfx906,gfx1030,gfx1031";

#[test]
fn one_gpu_pass_is_enough() {
    for mut project in projects(TARGETS) {
        project.set("ROCWRAP_KEEP_LTO", "true");
        project.write("gpu.h", "");
        project.write(
            "k.hip",
            "#ifdef __HIP_DEVICE_COMPILE__\n#include \"gpu.h\"\n#endif\nint f() { int unused; return 1; }\n",
        );
        for flags in ["-g", "-O0", "-flto", "-Wall -MD"] {
            let counts = check_cold(&project, flags);
            assert!(counts.of("shared.no-gpu-code") >= 3, "{flags}: {counts:?}");
            assert_eq!(counts.sum("link."), 0);
            assert_eq!(runs_with(&project, "-E"), 3);
        }
        assert_eq!(project.text("k.d"), "k.o: k.hip gpu.h\n");
        project.check("-Wall").are("command.assembled");
        project.check("-Wall").are("command.hit");
        check_cold(&project, "-fgpu-rdc").are("shared.no-gpu-code=0");
    }
}

#[test]
fn hips_own_header_brings_no_gpu_code() {
    let mut project = need!(project_with_libraries("gfx906,gfx90a,gfx1030"));
    project.compiler = "rocwrap -O2".to_owned();
    project.write("k.hip", "#include <hip/hip_runtime.h>\nint f() { return hipDeviceSynchronize(); }\n");
    let counts = check_cold(&project, "");
    assert_eq!(counts.sum("link."), 0);
    // Before ROCm 7 the header's `warpSize` is a constant, which differs for gfx1030.
    assert!(counts.of("shared.no-gpu-code") >= if project.clang_major == 22 { 2 } else { 1 }, "{counts:?}");
}

#[test]
fn only_the_bodies_of_hips_plain_functions_may_differ() {
    let function = |head: &str| {
        format!(
            "__attribute__((device)) inline {head} {{\n#ifdef __gfx906__\n  int only = 906;\n  return only;\n#else\n  return 0;\n#endif\n}}\n"
        )
    };
    for project in projects("gfx900,gfx906") {
        project.write("include/hip/amd_detail/own.h", function("int plain()"));
        project.write("k.hip", "#include <hip/amd_detail/own.h>\n");
        check_cold(&project, "-isystem include").are("shared.no-gpu-code");
        cold(&project, "-isystem include -Donly=1").are("command.failed");
        check_cold(&project, "-Iinclude").are("shared.no-gpu-code=0");
        project.write("include/hip/amd_detail/own.h", function("constexpr int known()"));
        project.write("k.hip", "#include <hip/amd_detail/own.h>\n__attribute__((device)) inline void f() { static_assert(!known(), \"\"); }\n");
        cold(&project, "-isystem include").are("command.failed");
    }
}

#[test]
fn what_fails_for_one_target_still_fails() {
    let device = "__attribute__((device))";
    for project in projects(TARGETS) {
        for source in [
            "#ifdef __gfx906__\n#error mine\n#endif".to_owned(),
            "#ifdef __gfx1031__\nstatic_assert(false, \"\");\n#endif".to_owned(),
            format!("{device} int dot(int a) {{ return __builtin_amdgcn_sdot4(a, a, a, false); }}"),
            format!(
                "#ifdef __gfx906__\n{device} int missing();\n{device} __attribute__((used)) int f() {{ return missing(); }}\n#endif"
            ),
            format!("{device} __attribute__((used)) void f() {{ asm volatile(\"s_clause 1\"); }}"),
        ] {
            project.write("k.hip", format!("{source}\nint host;\n"));
            // A linker's message names a temporary file, so the two need not be the same.
            assert_eq!(project.uncached("").0.status.code(), Some(1), "{source}");
            project.run(&project.line("")).code(1);
        }
        // After a failed link, clang 23 leaves files behind.
        project.ok("find tmp -type f -delete");
        project.counts();
        project.write("k.hip", "#ifndef __HIP_DEVICE_COMPILE__\n#error the host's\n#endif\n");
        cold(&project, "").are("command.failed");
        project.write("k.hip", "int host;\n");
        project.run(&project.line("-Xoffload-linker --no-such-option")).code(1);
    }
}

#[test]
fn code_for_a_later_target_or_for_the_host_alone_is_embedded() {
    for project in projects(TARGETS) {
        let (header, kernel) =
            crate::support::BARE_KERNEL.split_at(crate::support::BARE_KERNEL.find("__attribute__").unwrap());
        for condition in [
            "!defined(__GFX10__) && !defined(__gfx1030__) && !defined(__gfx1031__)",
            "!defined(__HIP_DEVICE_COMPILE__)",
        ] {
            project.write("k.hip", format!("{header}#if {condition}\n{kernel}#endif\n"));
            project.ok("rocwrap cache clear");
            project.check("");
            assert_eq!(project.targets_in("k.o").matches("gfx").count(), 4);
        }
        project.write("k.hip", "__attribute__((device)) int only_a_variable = 1;\n");
        project.check("");
        assert_eq!(project.targets_in("k.o").matches("gfx").count(), 4);
    }
}

#[test]
fn a_probe_runs_every_pass() {
    for project in projects(TARGETS) {
        project.write("confdefs.h", "");
        project.write("conftest.hip", "int main() {}\n");
        project.ok(&format!("{} -c conftest.hip", project.compiler));
        project.counts().are("pass.compiled=5 link.run=4");
    }
}
