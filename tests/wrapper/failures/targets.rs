use crate::{bench::bench, fake, need};

#[test]
fn no_target_is_an_error_and_never_a_guess() {
    let bench = need!(bench()).without_targets();
    for line in [
        "hipcc -c b.cpp",
        "rocwrap -c b.hip --offload-arch=",
        "clang++ -S b.hip --offload-arch=native",
        "hipcc --genco b.hip",
    ] {
        bench.run(line).code(2).fails_with(&["no GPU target is set", "ROCWRAP_TARGETS", "--offload-arch"]);
    }
    assert!(!bench.path("b.o").exists());
}

#[test]
fn probes_and_host_code_need_no_target() {
    let bench = need!(bench()).without_targets();
    bench.write("conftest.cpp", bench.read("b.cpp"));
    bench.write("confdefs.h", "");
    for line in [
        "hipcc -nogpuinc conftest.cpp -o conftest",
        "hipcc -nogpuinc -x hip -E -P /dev/null -o /dev/null",
        "hipcc -c f.c",
        "hipcc -shared f.o",
        "hipcc --version",
    ] {
        bench.run(line).quiet();
    }
}

#[test]
fn gfx000_builds_a_program_with_no_gpu_code() {
    let mut bench = need!(bench()).without_targets();
    bench.write("list", "gfx000\n");
    bench.set("ROCM_TARGET_LST", "list");
    for flags in ["", "-fgpu-rdc"] {
        bench.run(&format!("hipcc -Werror -nogpuinc -fcf-protection {flags} -c b.cpp")).quiet();
        bench.run(&format!("hipcc -Werror {flags} b.o -o b")).quiet();
        bench.ok("./b");
        assert_eq!(bench.targets_in("b"), "");
    }
}

#[test]
fn an_unusable_target_is_reported_with_what_lacks_it() {
    let mut bench = need!(bench());
    let (no_bitcode, unknown) = ("gfx1031", if bench.rocm.llvm_major < 21 { "gfx1310" } else { "gfx940" });
    bench.ok(&format!("cp -RL {} bitcode", bench.rocm.bitcode.display()));
    bench.ok("rm bitcode/oclc_isa_version_1031.bc");
    bench.set("ROCWRAP_BITCODE", "bitcode");
    let outcome = bench.set("ROCWRAP_TARGETS", no_bitcode).run("hipcc -c b.cpp").fails_with(&[
        no_bitcode,
        "has no oclc_isa_version_",
        "exclude",
    ]);
    assert!(!outcome.stderr.contains("does not know"), "{}", outcome.stderr);
    bench
        .set("ROCWRAP_TARGETS", unknown)
        .run("hipcc -c b.cpp")
        .fails_with(&[unknown, "clang++ does not know it"]);
}

#[test]
fn any_separator_builds_every_target_under_every_name() {
    let mut bench = need!(bench()).without_targets();
    for (name, separator) in [("hipcc", ";"), ("hipcc", " "), ("clang++", ","), ("rocwrap", ",")] {
        bench
            .run(&format!("{name} -nogpuinc '--offload-arch=gfx1030{separator}gfx900{separator}' -c b.hip"))
            .quiet();
        assert_eq!(bench.targets_in("b.o"), "gfx1030 gfx900");
    }
    bench.write("list", "gfx906,gfx908\n");
    bench.set("ROCM_TARGET_LST", "list").ok("hipcc -nogpuinc -c b.hip");
    assert_eq!(bench.targets_in("b.o"), "gfx906 gfx908");
}

#[test]
fn native_works_without_a_gpu() {
    let bench = need!(bench());
    bench.run("hipcc -nogpuinc --offload-arch=native -c b.hip").quiet();
    assert_eq!(bench.targets_in("b.o"), "gfx1030");
}

#[test]
fn an_integrated_gpu_can_be_excluded() {
    let mut bench = need!(bench()).without_targets();
    fake::gpu(&bench, "system", 1, 100300);
    fake::gpu(&bench, "system", 2, 100306);
    bench.set("ROCWRAP_EXCLUDE", "gfx1036").ok("hipcc -nogpuinc -c b.hip");
    assert_eq!(bench.targets_in("b.o"), "gfx1030");
}

#[test]
fn conflicting_target_ids_are_reconciled() {
    let bench = need!(bench()).without_targets();
    bench.run("hipcc -nogpuinc --offload-arch=gfx90a,gfx90a:xnack+ -c b.hip").quiet();
    assert_eq!(bench.targets_in("b.o"), "gfx90a:xnack- gfx90a:xnack+");
}

#[test]
fn generic_targets_are_built_or_refused_with_the_reason() {
    let mut bench = need!(bench());
    let outcome = bench
        .set("ROCWRAP_TARGETS", "gfx1030 gfx1031")
        .set("ROCWRAP_GENERIC", "true")
        .run("hipcc -nogpuinc -c b.hip");
    if bench.rocm.llvm_major == 15 {
        outcome.fails_with(&["gfx10-3-generic", "code object version 6"]);
    } else {
        outcome.quiet();
        assert_eq!(bench.targets_in("b.o"), "gfx10-3-generic");
    }
}

#[test]
fn a_per_target_flag_reaches_the_substitute() {
    let mut bench = need!(bench()).without_targets();
    bench.write("s.hip", "#if defined __gfx1030__ != defined SEEN\n#error\n#endif\n");
    bench.set("ROCWRAP_SUBSTITUTE", "gfx1031=gfx1030");
    bench.run("hipcc -Werror -nogpuinc --offload-arch=gfx1031,gfx900 -Xarch_gfx1031 -DSEEN -c s.hip").quiet();
}
