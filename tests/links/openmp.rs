//! OpenMP beside HIP. It names targets with the same flags, and keeps GPU code in the same section.

use crate::{
    bench::bench,
    links_both, need,
    support::{on_systems, recent_rocm},
    write_sources,
};

const LOOP: &str = "int sum(int n) {\n int s = 0;\n#pragma omp parallel for reduction(+:s)\n \
                    for (int i = 0; i < n; i++) s += i;\n return s;\n}\n";

#[test]
fn host_openmp_never_turns_on_offloading() {
    // These have the OpenMP runtime of their clang.
    need!(on_systems(&["bookworm", "sid", "rocm7"]));
    let bench = need!(bench());
    write_sources(&bench, &["a", "b"]);
    bench.write("loop.c", LOOP);
    for flags in
        ["--offload-arch=gfx1030 -fcf-protection", "--amdgpu-target=gfx1030", "--offload-arch=native"]
    {
        for source in ["loop.c", "-x c++ loop.c"] {
            bench.run(&format!("hipcc -fopenmp {flags} -c {source}")).quiet();
            assert!(!bench.ok("readelf -SW loop.o").contains("offload"), "{flags} {source}");
        }
    }
    for rdc in ["", "-fgpu-rdc"] {
        bench.ok(&format!("hipcc -nogpuinc -fopenmp {rdc} -c a.hip b.hip"));
        for name in ["hipcc", "rocwrap", "clang++"] {
            links_both(&bench, &format!("{name} -fopenmp --offload-arch=gfx1030 main.o a.o b.o loop.o"));
            assert!(!bench.ok("readelf -dW app").contains("omptarget"), "{name} {rdc}");
        }
    }
    links_both(&bench, "hipcc -fopenmp --offload-arch=gfx1030 main.o a.o b.o loop.c");
}

#[test]
fn openmps_gpu_code_is_not_taken_for_hips() {
    need!(recent_rocm());
    let mut bench = need!(bench());
    bench.set("ROCWRAP_MODE", "fill");
    bench.write("target.c", "int main(void) {\n int v = 0;\n#pragma omp target map(tofrom: v)\n v = 1;\n}\n");
    let flags = "-fopenmp --offload-arch=gfx906 -nogpulib";
    bench.ok(&format!("clang {flags} -c target.c"));
    assert_eq!(bench.targets_in("target.o"), "gfx906");
    let command = bench.ok(&format!("rocwrap explain --as clang -- {flags} target.o"));
    let command = command.lines().next().unwrap();
    assert!(
        command.contains("gfx906") && !command.contains("gfx1030") && !command.contains("rdc"),
        "{command}"
    );
}
