//! The rewrite rules hold for the flags that real packages pass, and for tools that read a command without running
//! it.

use crate::{
    holds, need, project,
    support::{self, BARE_KERNEL, bench::bench},
};

#[test]
fn sanitizers_in_a_list_check_the_host_under_werror() {
    let bench = need!(bench());
    for list in ["address", "undefined,address", "alignment,bounds"] {
        bench
            .run(&format!("hipcc -nogpuinc -Werror -O0 -fsanitize={list} -fno-sanitize=vptr -c b.hip"))
            .quiet();
        assert_eq!(bench.ok("nm b.o").contains("__asan"), list.contains("address"));
        assert_eq!(bench.targets_in("b.o"), "gfx1030");
    }
}

#[test]
fn a_requested_xnack_is_kept_or_its_loss_is_reported() {
    let mut bench = need!(bench());
    bench.set("ROCWRAP_TARGETS", "gfx90a,gfx908");
    let command = "-- -fsanitize=address --offload-arch=gfx90a:xnack+,gfx906:xnack+ -c b.hip";
    let plan = bench.ok(&format!("rocwrap explain {command}"));
    let line = plan.lines().next().unwrap();
    assert!(
        line.contains("gfx90a:xnack+") && line.contains("gfx908") && !line.contains("-Xarch_host '-fsan"),
        "{plan}"
    );
    let plan = bench.ok(&format!("env ROCWRAP_MODE=replace rocwrap explain {command}"));
    assert!(
        plan.contains("# says: gfx90a:xnack+, gfx906:xnack+ is not among the configured targets"),
        "{plan}"
    );
}

#[test]
fn openmp_offloading_gets_the_policy_and_the_cures() {
    need!(support::on_system("sid"));
    let bench = need!(bench());
    bench.write(
        "t.c",
        "int main(void) { int v = 0;\n#pragma omp target map(tofrom: v)\nv = 1; return v - 1; }\n",
    );
    for flags in [
        "--offload-arch=native -fcf-protection",
        "--offload-arch=gfx1100",
        "-fopenmp-targets=amdgcn-amd-amdhsa",
        "-fopenmp-targets=amdgcn-amd-amdhsa -Xopenmp-target=amdgcn-amd-amdhsa -march=gfx1031",
    ] {
        bench.ok(&format!("env ROCM_PATH=/usr clang -fopenmp {flags} -c t.c"));
        assert!(holds(&bench.read("t.o"), "gfx1030") && !holds(&bench.read("t.o"), "gfx1100"), "{flags}");
        bench.ok(&format!("clang -fopenmp {flags} t.o -o t"));
    }
    bench.run("clang -fopenmp --offload-arch=gfx90a -c t.c").code(2).fails_with(&["wavefronts"]);
    assert!(bench.ok("rocwrap explain --as clang -- -fopenmp --offload-arch=sm_80 -c t.c").contains("sm_80"));
    bench.ok("env ROCWRAP_TARGETS=gfx000 clang -fopenmp --offload-arch=native t.c -o t");
    bench.ok("./t");
}

#[test]
fn a_precompiled_header_is_included_as_text_and_still_a_dependency() {
    let with_package = "find_package(hip REQUIRED)\ntarget_link_libraries(b hip::device)";
    for (compiler, more) in [("clang++", with_package), ("hipcc", "")] {
        let bench = need!(project(&format!(
            "project(p CXX)\nadd_library(b b.cpp)\ntarget_compile_options(b PRIVATE -Werror)\ntarget_precompile_headers(b PRIVATE pre.h)\n{more}"
        )));
        bench.write(
            "pre.h",
            "#include <hip/hip_runtime.h>\n__device__ inline int lane() { return threadIdx.x; }\n",
        );
        bench.write("b.cpp", "__global__ void k(int *p) { *p = lane(); }\n");
        bench.ok(&format!("rocwrap run -- env CXX={compiler} cmake -G Ninja -B build"));
        bench.ok("ninja -C build");
        assert_eq!(bench.kernels_in("build/libb.a", "gfx1030"), 1);
        assert!(bench.ok("ninja -C build").contains("no work"));
        bench.write("pre.h", "#error edited\n");
        assert!(bench.run("ninja -C build").code(1).stdout.contains("edited"));
    }
}

#[test]
fn cxx20_sources_are_scanned_with_the_rewritten_command() {
    need!(support::on_recent_system());
    for configure in ["cmake --toolchain generated/toolchain.cmake", "rocwrap run -- env CXX=hipcc cmake"] {
        let bench = need!(project(
            "cmake_policy(VERSION 3.28)\nproject(p CXX)\nset(CMAKE_CXX_STANDARD 20)\nadd_library(b b.cpp)
             target_compile_options(b PRIVATE -xhip --offload-arch=gfx1030 -nogpuinc -Werror -fipa-pta \"SHELL:-isystem /usr/include\")"
        ));
        bench.write("b.cpp", format!("#include <cstdlib>\n{BARE_KERNEL}"));
        bench.ok("rocwrap generate cmake --out generated");
        bench.ok(&format!("{configure} -G Ninja -B build"));
        assert!(bench.ok("ninja -C build").contains("Scanning"), "{configure}");
        assert_eq!(bench.targets_in("build/libb.a"), "gfx1030");
    }
}

#[test]
fn clangd_reads_a_cpp_file_of_a_hipcc_build_as_hip() {
    need!(support::on_system("sid"));
    let bench = need!(project(
        "project(p CXX)\nadd_library(b b.cpp plain.cpp)\nset_source_files_properties(plain.cpp PROPERTIES LANGUAGE CXX)"
    ));
    bench.write(
        "b.cpp",
        "#include <hip/hip_runtime.h>\n__global__ void k() {}\nvoid run() { k<<<1, 1>>>(); }\n",
    );
    bench.write("plain.cpp", "#ifdef __HIP__\n#error\n#endif\n");
    bench.ok("rocwrap run -- env CXX=hipcc cmake -G Ninja -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
    bench.ok("clangd-21 --compile-commands-dir=build --check=b.cpp --check-lines=1");
    bench.ok("ninja -C build");
}

#[test]
fn gccs_lto_link_maps_prefixes_and_leaves_no_file() {
    let bench = need!(bench());
    bench.write("my dir/h.cpp", "int triple(int x) { return x * 3; }\n");
    let dir = bench.path("my dir");
    let flags = format!("-O2 -g -fPIC -flto=auto \"-ffile-prefix-map={}=/usr/src/p\"", dir.display());
    bench.ok(&format!("env -C \"my dir\" g++ {flags} -c h.cpp"));
    bench.ok(&format!("env -C \"my dir\" rocwrap {flags} -shared h.o -o libh.so"));
    assert!(bench.ok("nm -DC \"my dir/libh.so\"").contains("triple(int)"));
    assert!(!holds(&bench.read("my dir/libh.so"), dir.to_str().unwrap()));
    assert_eq!(std::fs::read_dir(dir).unwrap().count(), 3);
}

/// An empty section stands for the code, so lld's output is a sparse file.
#[test]
fn a_link_with_over_2_gib_of_gpu_code_succeeds() {
    let bench = need!(bench());
    bench.write(
        "pad.s",
        ".section .hip_fatbin,\"a\",@nobits\n.zero 0x88000000\n.section .note.GNU-stack,\"\",@progbits\n",
    );
    bench.ok("as pad.s -o pad.o");
    bench.ok("hipcc -nogpuinc -fPIC -c b.hip");
    let link = "-shared -fuse-ld=lld b.o pad.o -o libb.so";
    bench.ok(&format!("hipcc {link}"));
    std::fs::remove_file(bench.path("libb.so")).unwrap();
    bench.write("link.sh", bench.ok(&format!("rocwrap explain --as hipcc -- {link}")));
    bench.ok("sh link.sh");
    assert!(!bench.ok("rocwrap explain -- -shared b.o").contains("/dev/stdin"));
}

#[test]
fn hipcc_takes_the_nvcc_flags_of_a_setup_py() {
    let bench = need!(bench());
    let flags = "--expt-relaxed-constexpr -lineinfo -Xptxas -O3 --threads 4 --ptxas-options=-v \
                 -gencode arch=compute_80,code=sm_80 -Xcompiler -DONE,-DTWO --compiler-options \"'-DTHREE'\"";
    let plan = |flags: &str| {
        bench
            .ok(&format!("rocwrap explain --as hipcc -- {flags} -c b.hip"))
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(plan(flags), plan("-DONE -DTWO -DTHREE"));
    bench.run("hipcc -nogpuinc --fmad=false -c b.hip").fails_with(&["fmad"]);
}

#[test]
fn hipcc_runs_clang_through_hip_clang_launcher() {
    let mut bench = need!(bench());
    bench.write_executable("bin/launch", "#!/bin/sh\necho \"$1\" > launched\nexec \"$@\"\n");
    bench.set("HIP_CLANG_LAUNCHER", "launch");
    bench.ok("hipcc -nogpuinc -c b.hip");
    assert!(bench.text("launched").contains("clang++"));
    assert_eq!(bench.targets_in("b.o"), "gfx1030");
}
