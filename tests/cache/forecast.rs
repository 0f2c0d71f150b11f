//! `rocwrap explain --cache`.

use crate::{need, project::Project, support::Sandbox};

#[track_caller]
fn says(project: &Project, flags: &str, parts: &[&str]) {
    let files = || ["cache", "tmp"].map(|dir| project.files_under(dir));
    let before = files();
    let text = project.ok(&project.line(flags).replacen("rocwrap", "rocwrap explain --cache --", 1));
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} in {text}");
    assert!(files() == before && !project.path("k.o").exists());
}

fn build(project: &Project, flags: &str) {
    project.ok(&project.line(flags));
    project.ok("rm k.o");
}

#[test]
fn it_names_the_file_the_flag_or_the_variable_that_differs() {
    let mut project = need!(Project::new());
    project.source_of_value("#include <value.h>");
    project.write("second/value.h", "#define VALUE 1\n");
    let flags = "-Ifirst -Isecond";
    says(&project, flags, &["k.hip: miss", "no source of this name"]);
    build(&project, flags);
    says(&project, flags, &["k.hip: hit\n"]);
    says(&project, &format!("{flags} -O3"), &["miss", "this command has -O3"]);
    says(&project, "-Isecond", &["the last command had -Ifirst"]);
    says(&project, &format!("{flags} -save-temps"), &["not cached", "side-output"]);

    project.set("ROCWRAP_TARGETS", "gfx1030,gfx906");
    says(
        &project,
        flags,
        &[
            "partial hit",
            "--offload-arch=gfx906",
            "  found: the pass for the host",
            "not found: the pass for gfx906",
        ],
    );
    project.set("ROCWRAP_TARGETS", "gfx1030").set("LLVM_UNUSED", "1");
    says(&project, flags, &["put together", "LLVM_UNUSED=1"]);
    project.unset("LLVM_UNUSED");

    project.write("second/value.h", "#define VALUE 2\n");
    says(&project, flags, &["miss", "second/value.h has changed"]);
    build(&project, flags);
    project.write("first/value.h", "#define VALUE 3\n");
    says(&project, flags, &["a file has come or gone in first"]);
}

#[test]
fn it_names_a_tool_that_has_changed() {
    let mut project = need!(Project::on_one_system());
    let library = std::fs::read(need!(crate::support::rocm()).lib.join("libz.so.1")).unwrap();
    let dir = project.path("lib");
    project.write("lib/libz.so.1", &library);
    project.set("LD_LIBRARY_PATH", dir);
    build(&project, "");
    project.write("lib/libz.so.1", [&library[..], b"more"].concat());
    says(&project, "", &["miss", "lib/libz.so.1 has changed"]);
}

#[test]
fn it_names_the_path_that_ties_an_object_to_another_tree() {
    let project = need!(Project::new());
    build(&project, "-g");
    project.ok("mkdir other");
    project.ok("cp k.hip other");
    let line = project.line("-g").replacen("rocwrap", "env -C other rocwrap explain --cache --json --", 1);
    let forecasts: serde_json::Value = serde_json::from_str(&project.ok(&line)).unwrap();
    assert_eq!(forecasts[0]["verdict"], "miss");
    assert_eq!(
        forecasts[0]["reasons"][0],
        format!("the result may hold the path {}", project.root().display())
    );
}

#[test]
fn it_says_so_if_the_cache_is_off() {
    need!(crate::support::rocm());
    let text = Sandbox::new().ok("rocwrap explain --cache -- --offload-arch=gfx906 -c k.hip");
    assert!(text.contains("the cache is off") && text.contains("cache.dir"), "{text}");
}
