//! Sharing under each name that builds call, with the real HIP headers.

use crate::{
    need, projects,
    support::{self, PROGRAM},
};

#[test]
fn hipcc_cmake_and_bazels_crosstool_share() {
    need!(support::tool("cmake").and(support::tool("ninja")));
    let mut project = need!(projects("gfx1030,gfx1031").into_iter().next());
    project.write("k.hip", PROGRAM);
    for (name, flags) in
        [("hipcc", ""), ("rocwrap-crosstool", "-x hip -O2 -MD -MF k.d -frandom-seed=k.o -D__DATE__=0")]
    {
        project.alias(name);
        project.compiler = name.to_owned();
        project.check(flags).are("pass.shared link.shared");
    }
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(k HIP)\nadd_executable(k k.hip)\n",
    );
    project.ok("cmake -G Ninja -B build -DCMAKE_HIP_COMPILER=rocwrap -DCMAKE_BUILD_TYPE=RelWithDebInfo");
    project.counts().are("pass.shared=0");
    project.ok("ninja -C build");
    project.counts().are("pass.shared link.shared");
    project.ok("rocwrap inspect build/k --expect");
    assert_eq!(project.ok("build/k"), "started\n");
}

/// hipBLAS compiles its largest file with `-v`.
#[test]
fn a_verbose_compile_shares_and_prints_what_clang_does() {
    // The names of temporary files are random.
    let without_temporaries = |text: &str| {
        Vec::from_iter(
            text.split_inclusive([' ', '\n']).filter(|word| !word.contains("/tmp/k-")).map(str::to_owned),
        )
    };
    for mut project in projects("gfx906,gfx1030,gfx1031") {
        project.set("ROCWRAP_LOG", "./log");
        let warns = "int f() { int unused; return 0; }\n";
        for source in [
            warns.to_owned(),
            format!("{}{warns}", support::BARE_KERNEL),
            "#ifdef __gfx906__\n#error\n#endif\n".to_owned(),
        ] {
            project.write("k.hip", source);
            let (expected, object) = project.uncached("-v -Wall");
            project.write("log", "");
            let (outcome, shared_object) = project.outcome_and_object(&project.line("-v -Wall"));
            assert!(outcome.status == expected.status && shared_object == object);
            // The new driver's tools print what they do themselves, so there clang runs the command.
            assert_eq!(project.text("log").contains("the driver runs"), project.clang_major >= 23);
            if project.clang_major < 23 {
                assert_eq!(without_temporaries(&outcome.stderr), without_temporaries(&expected.stderr));
                project.counts();
                let (again, cached_object) = project.outcome_and_object(&project.line("-v -Wall"));
                assert_eq!(without_temporaries(&again.stderr), without_temporaries(&expected.stderr));
                assert!(cached_object == object);
                project.counts().are("pass.compiled=0");
            }
        }
    }
}
