//! What a build finds, links and records is the real path.

use crate::{holds, need, project, root_of, support::bench::bench};

const LIBRARY: &str = r#"
project(p LANGUAGES CXX)
find_package(hip REQUIRED)
find_library(BY_DEFAULT amdhip64 REQUIRED)
find_library(BY_HINT amdhip64 DOC "" PATHS "${ROCM_PATH}/lib" "$ENV{ROCM_PATH}/lib" NO_DEFAULT_PATH)
find_path(HEADERS hip/hip_runtime.h HINTS "$ENV{ROCM_PATH}/include" NO_CACHE)
find_file(ABSENT no-such-header.h)
add_library(p SHARED host.cpp)
target_compile_options(p PRIVATE -g -D__HIP_PLATFORM_AMD__)
target_include_directories(p PUBLIC "$ENV{ROCM_PATH}/include" "${hip_INCLUDE_DIR}")
target_link_libraries(p PUBLIC "$ENV{ROCM_PATH}/lib/libamdhip64.so")
set_target_properties(p PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH "$ENV{ROCM_PATH}/lib")
file(WRITE "${CMAKE_BINARY_DIR}/found" "${BY_DEFAULT} ${BY_HINT} ${HEADERS} ${ABSENT}")
install(TARGETS p EXPORT p DESTINATION lib)
install(EXPORT p DESTINATION lib/cmake/p)
install(FILES "${CMAKE_BINARY_DIR}/found" DESTINATION share)
"#;

#[test]
fn a_cmake_package_names_the_real_install() {
    let ways = [
        "rocwrap run -- cmake",
        "rocwrap run -- cmake -DCMAKE_TOOLCHAIN_FILE=own.cmake",
        "cmake --toolchain generated/toolchain.cmake",
    ];
    for configure in ways {
        let bench = need!(project(LIBRARY));
        bench.write("own.cmake", "");
        bench.write(
            "host.cpp",
            "#include <rocm-core/rocm_version.h>\n#include <hip/hip_runtime_api.h>\nhipError_t status;\n",
        );
        bench.ok("rocwrap generate cmake --out generated");
        bench.ok(&format!(
            "{configure} -G Ninja -B build -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_POLICY_VERSION_MINIMUM=3.5"
        ));
        bench.ok("env DESTDIR=../stage ninja -C build install");
        assert_eq!(bench.ok("rocwrap unroot --check stage"), "", "{configure}");
        let (runtime, headers) = (bench.rocm.lib.join("libamdhip64.so"), bench.rocm.root.join("include"));
        let expected = format!("{0} {0} {1} ABSENT-NOTFOUND", runtime.display(), headers.display());
        assert_eq!(bench.text("stage/usr/share/found").replace("/ ", " "), expected, "{configure}");
    }
}

#[test]
fn a_project_may_wrap_the_find_commands_too() {
    let bench = need!(project(
        "project(p LANGUAGES CXX)
         macro(find_library)
           _find_library(${ARGV})
         endmacro()
         find_library(FOUND amdhip64 HINTS $ENV{ROCM_PATH}/lib)
         file(WRITE found ${FOUND})"
    ));
    bench.ok("rocwrap run -- cmake -G Ninja -B build");
    assert_eq!(bench.text("found"), bench.rocm.lib.join("libamdhip64.so").to_str().unwrap());
}

#[test]
fn hipcc_records_nothing_of_the_root() {
    let bench = need!(bench());
    let source = "#include <rocm-core/rocm_version.h>\n#include <hip/hip_runtime.h>\nconst char *place = PLACE;\n\
                  __global__ void k(int *p) { *p = threadIdx.x; }\n";
    bench.write("v.hip", source);
    bench.write(
        "build.sh",
        r#"hipcc -g -fPIC -shared -I$ROCM_PATH/include -isystem $HIP_PATH/hip/include "-DPLACE=\"$ROCM_PATH\"" v.hip \
           -L$ROCM_PATH/lib -Wl,-rpath,$ROCM_PATH/lib64 $ROCM_PATH/lib/libamdhip64.so -o libv.so"#,
    );
    bench.ok("rocwrap run -- sh build.sh");
    assert!(!holds(&bench.read("libv.so"), &root_of(&bench)));
    assert!(bench.ok("readelf -d libv.so").contains(bench.rocm.lib.to_str().unwrap()));
}

#[test]
fn a_header_that_the_user_has_put_into_a_root_is_still_found() {
    let bench = need!(bench());
    bench.ok("rocwrap generate root --out root");
    bench.write("root/include/mine.h", "");
    bench.write("m.c", "#include <mine.h>\n");
    bench.ok(&format!("root/bin/hipcc -I{} -c m.c", bench.path("root/include").display()));
}

#[test]
fn a_path_that_only_ends_like_the_roots_is_left_alone() {
    let bench = need!(bench());
    bench.ok("rocwrap generate root --out root");
    let dir = format!("stage{}", bench.path("root/include").display());
    bench.write(format!("{dir}/mine.h"), "");
    bench.write("m.c", "#include <mine.h>\n");
    bench.run(&format!("{} -I{dir} -c m.c", bench.path("root/bin/hipcc").display())).quiet();
}

#[test]
fn users_and_target_lists_share_objects_and_cached_passes() {
    let mut bench = need!(bench());
    let cache = bench.path("cache");
    bench.set("ROCWRAP_CACHE_DIR", cache);
    let mut compile = |home: &str, targets: &str| {
        let home = bench.path(home);
        bench.set("HOME", home).set("ROCWRAP_TARGETS", targets);
        bench.ok("rocwrap cache stats --zero");
        bench.ok("rocwrap run -- sh -c 'hipcc -nogpuinc -isystem $ROCM_HOME/include -c b.hip'");
        let stats: serde_json::Value = serde_json::from_str(&bench.ok("rocwrap cache stats --json")).unwrap();
        (stats["counts"]["pass.compiled"].as_u64().unwrap_or(0), bench.read("b.o"))
    };
    let (compiled, object) = compile("first", "gfx1030");
    assert_eq!(compiled, 2);
    assert_eq!(compile("second", "gfx1030"), (0, object));
    assert_eq!(compile("first", "gfx1030,gfx1010").0, 1);
}

#[test]
fn the_root_has_lib64_the_true_version_and_packages_of_headers() {
    let mut bench = need!(project(
        "project(p LANGUAGES CXX)
         find_package(hip REQUIRED)
         find_package(rocprim REQUIRED PATHS $ENV{ROCM_PATH} NO_DEFAULT_PATH)
         find_file(VERSION rocm-core/rocm_version.h PATHS ${hip_INCLUDE_DIR} NO_DEFAULT_PATH REQUIRED)
         file(COPY_FILE ${VERSION} ${CMAKE_SOURCE_DIR}/version.h)"
    ));
    crate::support::layout::install(&bench, "rocm", &crate::support::layout::AMD);
    bench.write("rocm/.info/version", "10.1.2\n");
    bench.write("rocm/share/cmake/rocprim/rocprim-config.cmake", "");
    bench.write("rocm/lib/cmake/hip/hip-config.cmake", "set(hip_INCLUDE_DIR /nowhere)\n");
    let rocm = bench.path("rocm");
    bench.forget_rocm().set("ROCM_PATH", rocm);
    bench.ok("rocwrap run -- cmake -G Ninja -B build");
    assert!(
        bench
            .text("version.h")
            .contains("MAJOR 10\n#define ROCM_VERSION_MINOR 1\n#define ROCM_VERSION_PATCH 2")
    );
    bench.ok("rocwrap run -- sh -c 'test -e $ROCM_PATH/lib64/cmake/hip/hip-config.cmake'");
}
