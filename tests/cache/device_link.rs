//! The code generation in an `-fgpu-rdc` link: cached for each target, and run side by side.

use std::{fs, os::unix::fs::OpenOptionsExt};

use crate::{
    need,
    project::{Counts, Project, wait_until},
    support::{self, BARE_KERNEL, Outcome},
};

/// The name of the static kernel has the unit's hash.
fn compile(project: &Project, name: &str, flags: &str, more: &str) {
    let kernels = format!(
        "__attribute__((device)) int in_a();\n__attribute__((device)) int in_{name}() {{ return 1; }}
static __attribute__((global)) void own_{name}(int *to) {{ *to = in_a(); }}
void *launch_{name}() {{ return (void *)own_{name}; }}\n"
    );
    let declarations = BARE_KERNEL.replace("twice", name);
    project.write(format!("{name}.hip"), format!("{declarations}{kernels}{more}"));
    project.ok(&format!("{} -fPIC -fgpu-rdc {flags} -c {name}.hip", project.compiler));
    project.counts();
}

/// Links with clang alone and with the cache, and requires the same result.
#[track_caller]
fn link(project: &Project, words: &str) -> (Outcome, Counts) {
    let [expected, cached] =
        ["ROCWRAP_CACHE_DIR= ROCWRAP_SPLIT=false", &format!("ROCWRAP_LOG={}", project.path("log").display())]
            .map(|settings| {
                let _ = fs::remove_file(project.path("libk.so"));
                // Clang leaves a temporary file behind if the link fails.
                project.files_under("tmp").iter().for_each(|file| fs::remove_file(file).unwrap());
                let outcome =
                    project.run(&format!("env {settings} rocwrap -O2 -fgpu-rdc -shared -o libk.so {words}"));
                (outcome, fs::read(project.path("libk.so")).ok())
            });
    let counts = project.counts();
    let shape = |outcome: &Outcome| (outcome.status, outcome.stderr.lines().count());
    assert_eq!(shape(&cached.0), shape(&expected.0), "{} and {}", cached.0.stderr, expected.0.stderr);
    assert!(cached.1 == expected.1, "clang {} with `{words}`: {counts:?}", project.clang_major);
    assert!(!project.text("log").contains("has not taken"), "the code was generated twice");
    assert_eq!(project.files_under("tmp").len(), 0);
    (cached.0, counts)
}

#[test]
fn a_host_edit_or_a_dropped_target_generates_no_code() {
    for mut project in Project::for_each_driver() {
        let drivers: &[&str] = if project.clang_major == 22 { &["", "--offload-new-driver"] } else { &[""] };
        for flags in drivers {
            project.ok("rocwrap cache clear");
            project.set("ROCWRAP_TARGETS", "gfx906,gfx90a:xnack-,gfx90a:xnack+");
            ["a", "b"].iter().for_each(|name| compile(&project, name, flags, ""));
            link(&project, "a.o b.o").1.are("command.link link.run=3");
            compile(&project, "b", flags, "int added() { return 1; }\n");
            link(&project, "a.o b.o").1.are("link.hit=3 link.run=0");
            project.set("ROCWRAP_TARGETS", "gfx906,gfx90a:xnack-");
            ["a", "b"].iter().for_each(|name| compile(&project, name, flags, ""));
            link(&project, "a.o b.o").1.are("link.hit=2 link.run=0");
            compile(&project, "b", flags, "__attribute__((device)) int added = 1;\n");
            link(&project, "a.o b.o").1.are("link.hit=0 link.run=2");
        }
    }
}

#[test]
fn other_inputs_and_options_give_the_linkers_own_result() {
    for project in Project::for_each_driver() {
        ["a", "b"].iter().for_each(|name| compile(&project, name, "-g", ""));
        project.ok("ar rc liba.a a.o");
        for words in [
            "a.o b.o",
            "b.o a.o",
            "b.o liba.a",
            "a.o b.o -fuse-ld=bfd -O1",
            "a.o b.o -O0",
            "a.o b.o -Xoffload-linker --build-id",
        ] {
            link(&project, words).0.ok();
            link(&project, words).1.are("link.hit");
        }
        compile(&project, "b", "-g", "int added() { return 1; }\n");
        for words in
            ["a.o b.o", "a.o b.o -Xoffload-linker --build-id", "a.o b.o -Xoffload-linker -Map=gpu.map"]
        {
            link(&project, words).0.ok();
        }
        link(&project, "b.o").0.fails_with(&["undefined", "in_a"]);
    }
}

#[test]
fn the_targets_are_linked_side_by_side() {
    let mut project = need!(Project::new());
    need!(support::tool("make"));
    project.set("ROCWRAP_TARGETS", "gfx906,gfx1030");
    compile(&project, "a", "", "");
    // Each linker waits at a pipe for its version script, until the test opens that.
    project.ok("mkfifo script");
    project.write(
        "Makefile",
        "all:\n\t+2>/dev/null rocwrap -O2 -fgpu-rdc -shared -o libk.so a.o -Xoffload-linker --version-script=script\n",
    );
    let mut make = project.start("make -s -j2 --ignore-errors");
    wait_until("two linkers run", || support::linkers_in(project.root()).len() == 2);
    wait_until("make ends", || {
        let opened = fs::OpenOptions::new()
            .write(true)
            .custom_flags(nix::libc::O_NONBLOCK)
            .open(project.path("script"));
        drop(opened);
        make.try_wait().unwrap().is_some()
    });
}
