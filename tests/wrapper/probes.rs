//! Build systems' test compiles, and real ones that look like them.

use crate::{bench::bench, need, support::tool};

#[test]
fn a_projects_own_files_are_never_taken_for_probes() {
    let mut bench = need!(bench()).without_targets();
    for (source, output) in [
        ("dev/nullspace/k.hip", "k.o"),
        ("b.hip", "dev/null.o"),
        ("conftest.hip", "conftest.o"),
        ("tests/conftest.d/k.hip", "k.o"),
        ("cmTC_kernels/k.hip", "CMakeFiles/cmTC_kernels.dir/k.o"),
        ("b.hip", "CMakeFiles/cmTC_12345.dir/k.o"),
        ("CMakeHIPCompilerId.d/k.hip", "k.o"),
        ("testHIPCompiler.hip", "k.o"),
        ("meson-private/tmpl/k.hip", "k.o"),
        ("sanity_check_for_cpp.hip", "k.o"),
        ("test-flag.hip", "k.o"),
    ] {
        bench.write(source, bench.read("b.cpp"));
        bench.write(output, "");
        let line = format!("hipcc -nogpuinc -c {source} -o {output}");
        bench.unset("ROCWRAP_TARGETS").run(&line).code(2).fails_with(&["no GPU target is set"]);
        bench.set("ROCWRAP_TARGETS", "gfx1030").ok(&format!("{line} --offload-arch=gfx1010"));
        assert_eq!(bench.targets_in(output), "gfx1030", "{line}");
    }
}

#[test]
fn meson_accepts_the_compiler_with_no_target_and_gets_true_answers() {
    need!(tool("meson"));
    let mut bench = need!(bench()).without_targets();
    bench.write(
        "meson.build",
        "project('p', 'cpp')\ncpp = meson.get_compiler('cpp')\n\
         message('answers', cpp.has_argument('--offload-arch=gfx906'), cpp.has_argument('--offload-arch=gfx1999'), \
                 cpp.links('int main() {}'), cpp.has_header('stdio.h'))\n",
    );
    bench.set("CXX", "hipcc").set("HIPCC_COMPILE_FLAGS_APPEND", "-nogpuinc");
    assert!(bench.ok("meson setup unset").contains("answers true false true true"));
    assert!(
        bench
            .set("ROCWRAP_TARGETS", "gfx1030")
            .ok("meson setup set")
            .contains("answers true false true true")
    );
}

#[test]
fn autoconf_accepts_the_compiler_with_no_target_and_gets_true_answers() {
    need!(tool("autoconf"));
    let mut bench = need!(bench()).without_targets();
    let test = |target| {
        format!(
            "CXXFLAGS=--offload-arch={target}\nAC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [echo {target} yes], [echo {target} no])\n"
        )
    };
    bench.write(
        "configure.ac",
        format!("AC_INIT([p], [1])\nAC_LANG([C++])\nAC_PROG_CXX\n{}{}", test("gfx906"), test("gfx1999")),
    );
    bench.ok("autoconf");
    bench.set("CXX", "hipcc").set("HIPCC_COMPILE_FLAGS_APPEND", "-nogpuinc");
    assert!(bench.ok("./configure").ends_with("gfx906 yes\ngfx1999 no\n"));
    assert!(bench.set("ROCWRAP_TARGETS", "gfx1030").ok("./configure").ends_with("gfx906 yes\ngfx1999 no\n"));
    assert!(!bench.text("config.log").contains("rocwrap: building for"));
}

#[test]
fn portages_test_of_a_flag_keeps_its_target() {
    let mut bench = need!(bench());
    let source = bench.write("temp/test-flag.hip", bench.read("b.hip"));
    bench.set("T", source.parent().unwrap());
    bench.run("hipcc -nogpuinc --offload-arch=gfx906 -c temp/test-flag.hip -o temp/test-flag.exe").quiet();
    assert_eq!(bench.targets_in("temp/test-flag.exe"), "gfx906");
}
