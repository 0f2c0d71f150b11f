//! A root can always be made, and a build tree outlives changes.

use crate::{
    need, project, root_of,
    support::{bench::bench, layout},
};

#[test]
fn the_place_does_not_depend_on_the_targets() {
    let mut bench = need!(bench());
    let (first, list) = (root_of(&bench), bench.ok("rocwrap run -- printenv ROCM_TARGET_LST"));
    bench.set("ROCWRAP_TARGETS", "gfx1010");
    assert_eq!(root_of(&bench), first);
    assert_eq!(bench.text(list.trim()), "gfx1030\n");
}

#[test]
fn there_need_be_no_home() {
    let mut bench = need!(bench());
    let file = bench.write("file", "");
    bench.set("HOME", file.join("home"));
    let root = root_of(&bench);
    bench.ok("rocwrap run -- hipcc -nogpuinc -c b.hip");
    bench.unset("HOME");
    assert_eq!(root_of(&bench), root);

    let private = std::path::Path::new(&root).ancestors().nth(2).unwrap();
    bench.ok(&format!("chmod 777 {}", private.display()));
    bench.run("rocwrap run -- true").code(2).fails_with(&["not a private directory", "--out"]);
}

#[test]
fn a_build_tree_survives_other_targets_another_compiler_and_an_upgrade() {
    let mut bench = need!(project(
        "project(p LANGUAGES HIP)\nadd_library(b SHARED b.hip)\ntarget_compile_options(b PRIVATE -nogpuinc -v)"
    ));
    let build = "rocwrap run -- sh -c 'cmake -G Ninja -B build && ninja -C build'";
    bench.ok(build);
    bench.set("ROCWRAP_TARGETS", "gfx1010");
    bench.ok(build);
    assert_eq!(bench.targets_in("build/libb.so"), "gfx1010");

    layout::install(&bench, "rocm", &layout::AMD);
    let llvm = bench.path("rocm/llvm");
    bench.set("ROCWRAP_LLVM", &llvm);
    assert!(bench.ok(build).contains(llvm.to_str().unwrap()));

    bench.ok("touch -d 2020-01-01 rocm/llvm/bin/clang");
    bench.ok("touch b.hip");
    bench.ok("ninja -C build");
    bench.ok(build);
    assert_eq!(bench.targets_in("build/libb.so"), "gfx1010");
}

/// A wheel cannot hold symbolic links, so TheRock's wheels have a small program that runs clang in the place of each.
#[test]
fn a_clang_from_a_wheel_gets_whole_hits_in_the_cache() {
    let mut bench = need!(bench());
    layout::install(&bench, "rocm", &layout::AMD);
    std::fs::remove_file(bench.path("rocm/llvm/bin/clang++")).unwrap();
    let program = format!(
        "#include <stdio.h>\n#include <unistd.h>\nint main(int count, char **words) {{ execv({:?}, words);\n\
         puts(\"could not find path component of main program\"); }}",
        bench.path("rocm/llvm/bin/clang")
    );
    bench.write("link.c", program);
    bench.ok("gcc link.c -o rocm/llvm/bin/clang++");
    bench.ok("touch -d 2020-01-01 rocm/llvm/bin/clang++ rocm/llvm/bin/clang");
    let (rocm, cache) = (bench.path("rocm"), bench.path("cache"));
    bench.forget_rocm().set("ROCM_PATH", rocm).set("ROCWRAP_CACHE_DIR", cache);
    bench.ok("mkdir out");
    (0..3).for_each(|_| _ = bench.ok("hipcc -nogpuinc -c b.hip -o out/b.o"));
    let stats: serde_json::Value = serde_json::from_str(&bench.ok("rocwrap cache stats --json")).unwrap();
    assert!(stats["counts"]["command.hit"].as_u64() > Some(0), "{stats}");
}
