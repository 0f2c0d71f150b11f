//! One small library, built in each usual way with the stock tools and under `rocwrap run`. The two have
//! to need the same libraries, export the same symbols and hold the same kernels.

use std::collections::BTreeSet;

use crate::{
    bench::{Bench, bench},
    need,
    support::{on_recent_system, tool},
};

const KERNELS: &str = r#"#include <hip/hip_runtime.h>
#include <vector>
__global__ void bump(int *values) { values[threadIdx.x] += 1; }
extern "C" int launch(int *values) {
  std::vector<int> sizes(values[0], 1);
  bump<<<1, sizes[0]>>>(values);
  return hipDeviceSynchronize();
}
#ifdef __OPTIMIZE__
extern "C" void optimised() {}
#endif
"#;

const CMAKE_START: &str = "cmake_minimum_required(VERSION 3.21)\n";

#[derive(Debug, PartialEq)]
struct Library {
    needed: BTreeSet<String>,
    exported: BTreeSet<String>,
    kernels: u64,
    targets: String,
}

fn examine(bench: &Bench, path: &str) -> Library {
    let last_words = |line: &str, keeps: fn(&&str) -> bool| {
        bench
            .ok(line)
            .lines()
            .filter(keeps)
            .filter_map(|line| Some(line.split(' ').next_back()?.to_owned()))
            .collect()
    };
    Library {
        needed: last_words(&format!("readelf -d {path}"), |line| line.contains("NEEDED")),
        // The compilation unit's ID is meant to differ.
        exported: last_words(&format!("nm -D --defined-only {path}"), |line| !line.contains("__hip_cuid_")),
        kernels: bench.kernels_in(path, "gfx1030"),
        targets: bench.targets_in(path),
    }
}

/// `script` builds `library`, and names no target: each side has its own way to give one.
fn builds_alike(files: &[(&str, &str)], script: &str, library: &str) -> Option<()> {
    // The Perl hipcc of ROCm 5 links more libraries than later ones, which are the model.
    on_recent_system()?;
    let bench = bench()?;
    let stock_variables = format!(
        "env PATH=/usr/bin HCC_AMDGPU_TARGET=gfx1030 HIP_CLANG_PATH={}/bin \
         'CMAKE_FLAGS=-DGPU_TARGETS=gfx1030 -DCMAKE_HIP_ARCHITECTURES=gfx1030'",
        bench.rocm.llvm.display()
    );
    let [stock, ours] =
        [("stock", stock_variables.as_str()), ("ours", "rocwrap run --")].map(|(dir, start)| {
            bench.write(format!("{dir}/kernels.cpp"), KERNELS);
            bench.write(format!("{dir}/plain.c"), "int plain(void) { int class = 7; return class; }\n");
            files.iter().for_each(|(name, text)| _ = bench.write(format!("{dir}/{name}"), text));
            let said = bench.run(&format!("{start} sh -ec 'cd {dir}; {script}'")).ok();
            assert!(!(said.stdout + &said.stderr).contains("rocwrap: "));
            examine(&bench, &format!("{dir}/{library}"))
        });
    assert_eq!(ours, stock);
    assert!(ours.kernels == 1 && ours.needed.iter().any(|name| name.contains("amdhip64")), "{ours:?}");

    bench.write("user.c", "int launch(int *), plain(void);\nint main(int n, char **_) { return n > 9 ? launch(&n) : plain() - 7; }");
    bench.ok(&format!("gcc user.c ours/{library} -o user"));
    Some(())
}

#[test]
fn plain_make() {
    let makefile = "HIPCXX ?= hipcc\nlibk.so: kernels.o plain.o kernels.co\n\t$(HIPCXX) -shared kernels.o plain.o -o $@\n\
                    %.o: %.cpp\n\t$(HIPCXX) -fPIC -c $<\n%.o: %.c\n\t$(HIPCXX) -fPIC -fopenmp-simd -c $<\n\
                    %.co: %.cpp\n\t$(HIPCXX) --genco $< -o $@\n";
    builds_alike(&[("Makefile", makefile)], "make", "libk.so");
}

#[test]
fn meson() {
    need!(tool("meson"));
    let project = "project('k', 'c', 'cpp')\nshared_library('k', 'kernels.cpp', 'plain.c')\n";
    builds_alike(&[("meson.build", project)], "CXX=hipcc meson setup b; ninja -C b", "b/libk.so");
}

#[test]
fn autotools_and_libtool() {
    need!(tool("libtoolize"));
    let configure = "AC_INIT([k], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CXX\nLT_INIT([disable-static])\n\
                     AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    let makefile = "lib_LTLIBRARIES = libk.la\nlibk_la_SOURCES = kernels.cpp plain.c\n";
    let files = [("configure.ac", configure), ("Makefile.am", makefile)];
    builds_alike(&files, "autoreconf -i; ./configure CXX=hipcc; make", ".libs/libk.so");
}

/// A debug build, since CMake leaves the level of optimisation to clang's default there.
#[test]
fn cmakes_hip_language() {
    let project = format!(
        "{CMAKE_START}project(k C HIP)\nadd_library(k SHARED kernels.cpp plain.c)\n\
         set_source_files_properties(kernels.cpp PROPERTIES LANGUAGE HIP)\n\
         string(MAKE_C_IDENTIFIER \"${{HIP_COMPILER}}_${{hip-lang_VERSION}}\" version)\n\
         target_link_options(k PRIVATE -Wl,--defsym,${{version}}=plain)\n"
    );
    let script = "cmake -B b -DCMAKE_BUILD_TYPE=Debug $CMAKE_FLAGS; cmake --build b";
    builds_alike(&[("CMakeLists.txt", &project)], script, "b/libk.so");
}

#[test]
fn cmakes_hip_package() {
    let project = format!(
        "{CMAKE_START}project(k C CXX)\nfind_package(hip REQUIRED)\nadd_library(k SHARED kernels.cpp plain.c)\n\
         target_link_libraries(k PRIVATE hip::device)\n"
    );
    builds_alike(
        &[("CMakeLists.txt", &project)],
        "CXX=hipcc cmake -B b $CMAKE_FLAGS; cmake --build b",
        "b/libk.so",
    );
}

#[test]
fn a_link_that_libtool_replays_gets_the_runtime_under_every_name() {
    let bench = need!(bench());
    bench.ok("hipcc -nogpuinc -fPIC -c b.hip f.c");
    assert!(bench.run("hipcc -shared -v f.o -o l.so").ok().stderr.contains(" -lamdhip64 "));
    for name in ["hipcc", "rocwrap", "clang++"] {
        bench.run(&format!("{name} -shared -nostdlib b.o -o l.so")).quiet();
        assert!(bench.ok("readelf -d l.so").contains("libamdhip64"), "{name}");
        bench.run(&format!("{name} -shared -nostdlib f.o -o l.so")).quiet();
        assert!(!bench.ok("readelf -d l.so").contains("libamdhip64"), "{name}");
    }
}
