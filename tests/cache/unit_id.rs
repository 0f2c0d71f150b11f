//! The unit's ID: the same in every directory, and different for any two objects that may meet in a link.

use std::collections::HashSet;

use crate::{need, project::Project, support::BARE_KERNEL};

/// The ID that a command gets in `dir`.
fn id(project: &Project, dir: &str, args: &str) -> String {
    let line = project.ok(&format!("env -C {dir} rocwrap explain -- {args}"));
    line.split(['\'', ' ']).find(|word| word.starts_with("-cuid=")).unwrap().to_owned()
}

#[test]
fn two_trees_give_one_object() {
    let mut project = need!(Project::new());
    project.set("ROCWRAP_CACHE_DIR", "");
    for flags in ["", "-g -ffile-prefix-map=ROOT=/usr/src/debug/pkg"] {
        let objects = ["one", "another"].map(|tree| {
            let root = project.path(tree).display().to_string();
            project.write(format!("{tree}/k.hip"), format!("#include <k.h>\n{BARE_KERNEL}"));
            project.write(format!("{tree}/b/k.h"), "int in_header;\n");
            let line =
                format!("env -C ROOT/b {} -IROOT/b -c ROOT/k.hip -o ROOT/b/k.o {flags}", project.compiler);
            project.ok(&line.replace("ROOT", &root));
            project.read(format!("{tree}/b/k.o"))
        });
        assert!(objects[0] == objects[1], "{flags}");
    }
}

#[test]
fn one_command_in_two_directories_differs_by_any_source_that_it_reaches() {
    let project = need!(Project::new());
    project.write("shared/impl.h", "#include <config.h>\n");
    let dirs = [("a", "", "1"), ("b", "int b;\n", "1"), ("c", "", "2")];
    let ids = dirs.map(|(dir, code, config)| {
        project.write(format!("{dir}/k.hip"), format!("#include \"../shared/impl.h\"\n{code}"));
        project.write(format!("{dir}/gen/config.h"), format!("int config{config};\n"));
        id(&project, dir, &format!("-I{} -c k.hip", project.path(dir).join("gen").display()))
    });
    assert_eq!(HashSet::from(ids).len(), dirs.len());
}

#[test]
fn a_whole_hit_follows_a_header_that_only_the_id_covers() {
    let project = need!(Project::new());
    project.source("#if 0\n#include \"cuda_only.h\"\n#endif\n");
    project.check("");
    for text in ["int first;\n", "int second;\n"] {
        project.write("cuda_only.h", text);
        project.check("").are("command.assembled");
    }
}

#[test]
fn the_command_that_hipcc_prints_has_the_id() {
    let project = need!(Project::new());
    let args = "-nogpuinc -nogpulib -c k.hip";
    let explained = project.ok(&format!("rocwrap explain --as hipcc -- {args}"));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_rocwrap"), project.path("hipcc")).unwrap();
    let printed = project.ok(&format!("env HIPCC_VERBOSE=1 ./hipcc {args}"));
    assert_eq!(printed.lines().next().unwrap().strip_prefix("hipcc-cmd: "), explained.lines().next());
}

#[test]
fn rdc_objects_that_differ_only_by_a_system_header_keep_their_kernels_or_are_refused() {
    let project = need!(Project::new());
    let source = "#include <config.h>\nstatic __attribute__((global)) void own(int *to) { *to = VALUE; }\n\
                  void *NAME() { return (void *)own; }\n";
    project
        .write("k.hip", format!("{}\n{source}", &BARE_KERNEL[..BARE_KERNEL.rfind("__attribute__").unwrap()]));
    for (dir, value) in [("a", 1), ("b", 2)] {
        project.write(format!("{dir}/config.h"), format!("#define NAME {dir}\n#define VALUE {value}\n"));
        let flags = format!("-fPIC -fgpu-rdc -isystem {}", project.path(dir).display());
        project.ok(&format!("env -C {dir} {} {flags} -c ../k.hip", project.compiler));
    }
    let link = project.run("rocwrap -nogpulib -fgpu-rdc -shared a/k.o b/k.o -o k.so");
    if project.clang_major >= 19 {
        link.fails_with(&["__hip_cuid_"]);
    } else {
        link.ok();
        let listed: serde_json::Value =
            serde_json::from_str(&project.ok("rocwrap inspect --json k.so")).unwrap();
        assert_eq!(listed["files"][0]["bundles"][0]["code"][0]["kernels"], 2);
    }
}
