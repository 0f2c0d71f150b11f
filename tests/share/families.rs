//! Processors that share a front end, or an optimiser, and not their code.

use crate::{check_cold, cold, projects, runs_with, support::project::Project};

const FAMILY: &str = "gfx1100,gfx1101,gfx1102,gfx1103,gfx1150,gfx1151";

/// The optimiser keeps this array in registers only if a thread may have more than 128.
fn with_array(bounds: &str) -> String {
    format!(
        "__attribute__((global, {bounds})) void sorts(int *p) {{
           int a[40];
           for (int i = 0; i < 40; i++) a[i] = p[i];
           a[p[50]] = 1;
           *p = a[p[51]];
         }}\n"
    )
}

/// Clang 15 knows too few of these processors.
fn recent_projects(targets: &str) -> Vec<Project> {
    crate::support::recent_rocm().map_or(Vec::new(), |_| projects(targets))
}

/// Only from clang 22 on does the first pass print IR that another can start from.
fn printing_projects(targets: &str) -> Vec<Project> {
    let with_old_driver = |mut project: Project| {
        project.compiler += " --no-offload-new-driver";
        project
    };
    recent_projects(targets)
        .into_iter()
        .filter(|project| project.clang_major >= 22)
        .map(with_old_driver)
        .collect()
}

#[test]
fn one_front_end_serves_a_family() {
    for project in recent_projects(FAMILY) {
        project.source("int host() { int unused; return 0; }\n");
        // Before clang 22 the second pass runs its front end apart, to get IR for the rest.
        let front_ends = if project.clang_major < 22 { 2 } else { 1 };
        for flags in ["-Wall -Wno-such-warning -MD", "-g", "-ffinite-math-only -fno-signed-zeros"] {
            let counts = check_cold(&project, flags);
            assert!(counts.of("pass.shared") >= 6 - front_ends, "{flags}: {counts:?}");
            assert_eq!(runs_with(&project, "hip"), front_ends as usize + 2, "{flags}");
        }
        assert!(check_cold(&project, "-O0").of("pass.shared") >= 4);
        check_cold(&project, "-ffp-contract=fast").are("shared.front-end=0 shared.optimiser=0");
    }
    for project in projects("gfx900,gfx904,gfx909") {
        check_cold(&project, "").are("shared.code=2");
    }
}

#[test]
fn the_optimiser_is_shared_where_it_has_as_many_registers() {
    for project in printing_projects("gfx1100,gfx1101,gfx1102") {
        for (bounds, flags, expected) in [
            ("amdgpu_flat_work_group_size(1, 512)", "", "shared.optimiser=2"),
            ("amdgpu_flat_work_group_size(1, 1024)", "", "shared.optimiser shared.front-end"),
            (
                "amdgpu_flat_work_group_size(1, 64), amdgpu_waves_per_eu(8)",
                "",
                "shared.optimiser shared.front-end",
            ),
            ("amdgpu_flat_work_group_size(1, 512)", "-mcumode", "shared.optimiser shared.front-end"),
        ] {
            let header = crate::support::BARE_KERNEL.rsplit_once("__attribute__").unwrap().0;
            project.write(
                "k.hip",
                format!(
                    "{header}{}__attribute__((global)) void stub(int *p) {{ p[1] = 0; }}",
                    with_array(bounds)
                ),
            );
            check_cold(&project, flags).are(expected);
            check_cold(&project, &format!("{flags} -fgpu-rdc"));
            check_cold(&project, &format!("{flags} --offload-new-driver"));
        }
        // A function that is called through a pointer is optimised by itself, as if for the largest block.
        let sorts = with_array("")
            .replace("global, ", "device, always_inline")
            .replace("void sorts", "inline void sorts");
        let through_pointer = "__attribute__((device)) void call(void (*f)(int *), int *p) { f(p); }
            __attribute__((global, amdgpu_flat_work_group_size(1, 64))) void calls(int *p) { call(sorts, p); }";
        project.write("k.hip", format!("{sorts}{through_pointer}"));
        check_cold(&project, "--cuda-device-only").are("shared.optimiser shared.front-end");
    }
}

#[test]
fn the_back_ends_warnings_keep_their_places() {
    let loop_with_pragma = "__attribute__((global)) void wide(volatile int *x) {
        #pragma clang loop vectorize(enable)
        for (int i = 0; i < *x; i++) x[i] = i; }\n";
    let large_frame = "__attribute__((global)) void deep(int *p) { volatile int a[900]; a[*p] = 1; }\n";
    for project in printing_projects("gfx1100,gfx1101,gfx1150") {
        project.source(loop_with_pragma);
        check_cold(&project, "").are("shared.optimiser shared.front-end=0");
        cold(&project, "-Werror").are("command.failed");
        project.source(&format!("#pragma clang diagnostic ignored \"-Wpass-failed\"\n{loop_with_pragma}"));
        check_cold(&project, "").are("shared.optimiser");
        project.source(large_frame);
        check_cold(&project, "-Wframe-larger-than=100").are("pass.shared=0");
        project.source(&format!("#pragma clang diagnostic ignored \"-Wframe-larger-than\"\n{large_frame}"));
        check_cold(&project, "-Wframe-larger-than=100");
    }
}

#[test]
fn an_instruction_that_only_the_first_processor_has_still_fails() {
    for project in projects("gfx900,gfx902,gfx904") {
        project.source(
            "__attribute__((global)) void mixes() { asm volatile(\"v_mad_mix_f32 v0, v1, v2, v3\"); }\n",
        );
        project.run(&project.line("")).fails_with(&["not supported on this GPU"]);
    }
}

#[test]
fn a_pass_from_ir_does_not_count_if_it_numbers_a_symbol() {
    let specialised = "#define DEVICE __attribute__((device, noinline)) static
        DEVICE int once(int i) { return i + 1; }
        DEVICE int twice(int i) { return i * 2; }
        DEVICE int apply(int (*f)(int), int i) { return f(f(i)); }
        __attribute__((global)) void uses(int *p) { *p = apply(once, p[0]) + apply(twice, p[1]); }\n";
    for project in printing_projects("gfx1100,gfx1150") {
        project.source(specialised);
        check_cold(&project, "-O3 -mllvm -force-specialization").are("pass.shared=0 unshared.output");
    }
}
