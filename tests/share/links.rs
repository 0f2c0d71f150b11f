//! The code generation in an `-fgpu-rdc` link.

use crate::{
    projects,
    support::{
        BARE_KERNEL,
        project::{Counts, Project},
    },
};

fn compile_parts(project: &Project, flags: &str, statement: &str) {
    let called = format!("__attribute__((device)) void called(int *p) {{ {statement} }}\n");
    project.write("called.hip", called);
    let caller = "__attribute__((device)) void called(int *);\n__attribute__((global)) void calls(int *p) { called(p); }\n";
    project.write("caller.hip", format!("{BARE_KERNEL}{caller}"));
    for name in ["caller", "called"] {
        project.ok(&format!("{} -fPIC -fgpu-rdc {flags} -c {name}.hip", project.compiler));
    }
    project.counts();
}

/// Links with clang alone and with sharing, and requires the same result.
#[track_caller]
fn link(project: &Project, words: &str) -> Counts {
    let run = |variables: &str| {
        let _ = std::fs::remove_file(project.path("libk.so"));
        let outcome =
            project.run(&format!("env {variables} rocwrap -O2 -fgpu-rdc -shared -o libk.so {words}"));
        (outcome.status, outcome.stderr.is_empty(), std::fs::read(project.path("libk.so")).ok())
    };
    project.ok("rocwrap cache clear");
    let expected = run("ROCWRAP_CACHE_DIR= ROCWRAP_SPLIT=false");
    assert!(
        run("") == expected && run("ROCWRAP_CACHE_DIR=") == expected,
        "clang {}: {words}",
        project.clang_major
    );
    project.counts()
}

#[test]
fn twins_code_is_generated_once() {
    for project in projects("gfx906,gfx1030,gfx1031,gfx1032") {
        let drivers: &[&str] = if project.clang_major == 22 { &["", "--offload-new-driver"] } else { &[""] };
        for flags in drivers.iter().copied().chain(["-g"]) {
            compile_parts(&project, flags, "*p = 1; asm volatile(\"s_nop 0\");");
            link(&project, "caller.o called.o").are("link.shared=2");
        }
        assert_eq!(project.targets_in("libk.so").matches("gfx").count(), 4);
        project.ok("ar rc libcalled.a called.o");
        link(&project, "caller.o libcalled.a").are("link.shared=2");
        if project.clang_major >= 21 {
            link(&project, "caller.o called.o -fuse-ld=lld --offload-jobs=4").are("link.shared=2");
        }
        link(&project, "-nogpuinc -nogpulib -fPIC caller.hip called.o").are("link.shared=2");
        assert_eq!(project.files_under("tmp").len(), 0);
    }
}

#[test]
fn twins_with_other_code_are_linked_apart() {
    for project in projects("gfx1030,gfx1031") {
        for statement in [
            "\n#ifdef __gfx1031__\n*p = 1;\n#endif\n",
            "asm volatile(\"s_nop .amdgcn.gfx_generation_stepping\");",
        ] {
            compile_parts(&project, "", statement);
            link(&project, "caller.o called.o").are("link.shared=0 link.run=2");
        }
        compile_parts(&project, "", "*p = 1;");
        link(&project, "caller.o called.o -Xoffload-linker --build-id").are("link.shared=0 link.run=2");
        link(&project, "caller.o").are("link.shared=0");
        assert!(!project.path("libk.so").exists());
    }
}

#[test]
fn verify_links_again() {
    for mut project in projects("gfx1030,gfx1031") {
        compile_parts(&project, "", "*p = 1;");
        project.set("ROCWRAP_VERIFY", "1");
        link(&project, "caller.o called.o").are("link.shared verify.same");
    }
}
