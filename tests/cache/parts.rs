//! Commands with several sources, and those that compile and link.

use std::fs;

use crate::{
    project::{Counts, Project},
    support::BARE_KERNEL,
};

fn write_sources(project: &Project) {
    for name in ["a", "b"] {
        let warned = format!("int host_{name}() {{ int unused; return 1; }}\n");
        project.write(format!("{name}.hip"), BARE_KERNEL.replace("twice", name) + &warned);
    }
}

/// Runs a command with clang alone and with the cache, and requires the same status, diagnostics and outputs.
#[track_caller]
fn check(project: &Project, words: &str, outputs: &[&str]) -> Counts {
    let [expected, cached] = ["ROCWRAP_CACHE_DIR= ROCWRAP_SPLIT=false", ""].map(|settings| {
        outputs.iter().for_each(|output| _ = fs::remove_file(project.path(output)));
        let outcome = project.run(&format!("env {settings} {} -fPIC {words}", project.compiler));
        (
            (outcome.status, outcome.stderr),
            Vec::from_iter(outputs.iter().map(|output| fs::read(project.path(output)).ok())),
        )
    });
    let counts = project.counts();
    assert_eq!(cached.0, expected.0, "clang {} with `{words}`", project.clang_major);
    assert!(cached.1 == expected.1, "clang {} with `{words}`: {counts:?}", project.clang_major);
    assert_eq!(project.files_under("tmp").len(), 0);
    counts
}

#[test]
fn each_of_several_sources_is_cached() {
    for mut project in Project::for_each_driver() {
        write_sources(&project);
        let words = "-Wall -DA=1 -I . -c a.hip b.hip";
        check(&project, words, &["a.o", "b.o"]).are("command.miss=2");
        check(&project, words, &["a.o", "b.o"]).are("command.hit=2");
        project.set("ROCWRAP_TARGETS", "gfx1030,gfx906");
        check(&project, words, &["a.o", "b.o"]).are("bypass.several-sources=0");
        project.write("a.hip", "#error stop\n");
        check(&project, words, &["a.o", "b.o"]).are("command.failed");
    }
}

#[test]
fn a_command_that_compiles_and_links_is_cached() {
    for project in Project::for_each_driver() {
        write_sources(&project);
        for (sources, count) in [("-Wall a.hip", 1), ("a.hip b.hip -lm", 2), ("-fgpu-rdc a.hip b.hip", 2)] {
            let words = format!("-shared -o libk.so {sources}");
            check(&project, &words, &["libk.so"]).are("command.hit=0");
            check(&project, &words, &["libk.so"])
                .are(&format!("command.hit={count} pass.compiled=0 link.run=0"));
        }
    }
}

#[test]
fn a_command_whose_parts_would_differ_stays_whole() {
    for project in Project::for_each_driver() {
        write_sources(&project);
        project.write("c.cpp", "int plain;\n");
        for (words, side_output) in
            [("-MD", "libk.d"), ("-frecord-command-line", "none"), ("-x c++ c.cpp", "none")]
        {
            let counts =
                check(&project, &format!("-shared -o libk.so a.hip {words}"), &["libk.so", side_output]);
            assert!(counts.sum("pass.") == 0 && project.path("libk.so").exists(), "{words}: {counts:?}");
        }
    }
}
