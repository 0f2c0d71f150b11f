//! Sharing together with the cache and with `verify`.

use crate::{
    need, project_with_libraries, projects,
    support::{self, project::SLOW},
};

#[test]
fn a_twin_of_a_cached_target_is_not_compiled() {
    for mut project in projects("gfx1032") {
        project.check("");
        // The new target comes before the cached one in the driver's order, and then after it.
        for targets in ["gfx1030,gfx1032", "gfx1030,gfx1032,gfx1034"] {
            project.set("ROCWRAP_TARGETS", targets);
            project.check("").are("pass.shared pass.compiled=0 link.shared link.run=0 command.partial");
        }
        project.set("ROCWRAP_TARGETS", "gfx1034");
        project.check("").are("command.assembled");
    }
}

#[test]
fn a_cached_twin_that_the_code_tells_apart_is_of_no_use() {
    let mut project = need!(project_with_libraries("gfx1030"));
    project.source_of_value("extern \"C\" __attribute__((constant)) const int __oclc_ISA_version;\n#define VALUE __oclc_ISA_version");
    project.check("");
    project.set("ROCWRAP_TARGETS", "gfx1030,gfx1031");
    project.check("").are("shared.code=0 unshared.processor");
}

#[test]
fn after_an_edit_to_host_code_no_target_generates_code() {
    need!(support::recent_rocm());
    for project in
        projects("gfx1030,gfx1031,gfx1100,gfx1101,gfx1102").iter().filter(|project| project.clang_major >= 22)
    {
        project.source("int host = 1;\n");
        project.check("");
        project.source("int host = 22;\n");
        // Under the new driver a pass ends in bitcode, which more of the targets take from each other.
        let found =
            if project.clang_major >= 23 { "pass.ir=2 pass.shared=3" } else { "pass.ir=4 pass.shared" };
        project.check("").are(&format!("pass.compiled {found} link.run=0"));
    }
}

#[test]
fn a_shared_pass_is_stale_when_its_header_is() {
    for project in projects("gfx1030,gfx1031") {
        project.source_of_value(
            "#ifdef __gfx1031__\n#include \"own.h\"\n#endif\n#ifndef VALUE\n#define VALUE 1\n#endif",
        );
        project.write("own.h", "");
        project.notices("", || drop(project.write("own.h", "#define VALUE 2\n"))).are("pass.recorded=2");
        project
            .source("const char *built = __TIMESTAMP__;\n__attribute__((device)) char day = __DATE__[0];\n");
        project.check("");
        project.check("").are("command.hit=0");
    }
}

#[test]
fn parallel_passes_still_wait_for_their_twin() {
    for mut project in projects("gfx1030,gfx1031,gfx1032,gfx906") {
        project.set("ROCWRAP_CACHE_JOBS", "8");
        project.check("").are("pass.shared=2 link.shared=2");
    }
}

#[test]
fn verify_compiles_shared_passes_again() {
    let line = |gap: &str| {
        format!("#line 1\n__attribute__((global)) void at(int *p) {{ *p ={gap}__builtin_COLUMN(); }}")
    };
    let same_line = format!("#ifdef __gfx1031__\n{}\n#else\n{}\n#endif\n", line("   "), line(" "));
    for mut project in projects("gfx1030,gfx1031") {
        project.set("ROCWRAP_VERIFY", "1");
        project.check("").are("command.miss verify.same");
        project.write("headers/lines.h", &same_line);
        project.source("#include <lines.h>\n");
        project.check("-Iheaders").are("pass.shared=0");
        // A system header is trusted not to give two lines one number, so this makes a shared result wrong.
        let right = project.uncached("-isystem headers").1.unwrap();
        for prefix in ["", "ROCWRAP_CACHE_DIR="] {
            let outcome = project.run(&format!("env {prefix} {}", project.line("-isystem headers"))).ok();
            assert!(outcome.stderr.contains("k.o differs from a fresh compile"), "{}", outcome.stderr);
            assert!(project.read("k.o") == right);
        }
        project.counts().are("verify.differed");
    }
}

#[test]
fn verify_does_not_report_a_source_that_uses_the_time() {
    let mut project = need!(projects("gfx1030,gfx1031").into_iter().next());
    project.set("ROCWRAP_VERIFY", "1").set("ROCWRAP_LOG", "./log");
    // The host's pass reads the time and is then slow, so that the second compile reads a later time.
    let slow: String = (0..3).map(|number| format!("namespace n{number} {{ {SLOW} }}\n")).collect();
    project.source(&format!("#ifndef __HIP_DEVICE_COMPILE__\nconst char *built = __TIME__;\n{slow}#endif\n"));
    for prefix in ["", "ROCWRAP_CACHE_DIR="] {
        project.write("log", "");
        project.run(&format!("env {prefix} {}", project.line(""))).quiet();
        assert!(project.text("log").contains("__TIME__=__has_include"), "the two compiles have not differed");
    }
    project.counts().are("pass.shared verify.differed=0");
}
