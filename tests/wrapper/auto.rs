//! The default mode, with the real compiler.

use crate::{bench::bench, need};

const COMPILE: &str = "hipcc -nogpuinc -c b.hip";

#[test]
fn code_for_one_wavefront_size_is_not_built_for_the_other() {
    let mut bench = need!(bench());
    let line = format!("{COMPILE} --offload-arch=gfx90a");
    bench.run(&line).code(2).fails_with(&[
        "gfx90a",
        "64 lanes",
        "gfx1030",
        "own option",
        "mode = \"replace\"",
    ]);
    assert!(!bench.path("b.o").exists());

    for wave64 in ["-mwavefrontsize64", "-Xarch_device -mwavefrontsize64"] {
        bench.ok(&format!("rocwrap explain --as hipcc -- -c b.hip --offload-arch=gfx90a {wave64}"));
    }
    bench.set("ROCWRAP_MODE", "replace").run(&line).quiet();
    assert_eq!(bench.targets_in("b.o"), "gfx1030");
}

#[test]
fn another_target_is_replaced_with_one_line_that_names_those_left_out() {
    let mut bench = need!(bench());
    bench.set("ROCWRAP_TARGETS", "gfx1030 gfx906 gfx1010").set("ROCWRAP_CACHE_DIR", "cache");
    let line = "building for gfx1030, gfx1010 (from ROCWRAP_TARGETS) in place of gfx1100, and not for gfx906";
    // The second compile comes from the cache.
    for _ in 0..2 {
        assert_eq!(
            bench.run(&format!("{COMPILE} --offload-arch=gfx1100")).ok().stderr,
            format!("rocwrap: {line}\n")
        );
        assert_eq!(bench.targets_in("b.o"), "gfx1010 gfx1030");
    }
    assert!(
        bench.ok("rocwrap explain -- -c b.hip --offload-arch=gfx1100").contains(&format!("# says: {line}\n"))
    );
}

#[test]
fn a_restricted_file_stays_restricted_and_is_reported_unless_the_project_has_the_list() {
    let mut bench = need!(bench());
    bench.set("ROCWRAP_TARGETS", "gfx1030 gfx906");
    bench.write(
        "b.hip",
        "#ifdef __gfx1030__\n#error this file is for gfx906\n#endif\n".to_owned() + &bench.text("b.hip"),
    );
    let line = format!("{COMPILE} --offload-arch=gfx906");
    let said = bench.run(&line).ok().stderr;
    assert!(said.lines().count() == 1 && said.contains("not built for gfx1030"), "{said}");
    assert_eq!(bench.targets_in("b.o"), "gfx906");

    bench.run(&format!("rocwrap run -- {line}")).quiet();
    bench.run(&format!("env PYTORCH_ROCM_ARCH='gfx906;gfx1030' {line}")).quiet();
    bench.ok("rocwrap env --out root");
    bench.run(&format!("root/bin/{line}")).quiet();
    bench.run(&format!("{line} -DROCWRAP_PIN=0")).quiet();
}

#[test]
fn the_other_modes_print_nothing() {
    let mut bench = need!(bench());
    bench.set("ROCWRAP_TARGETS", "gfx1030 gfx906");
    for (mode, built) in [("replace", "gfx1030 gfx906"), ("intersect", "gfx906"), ("fill", "gfx900 gfx906")] {
        bench.set("ROCWRAP_MODE", mode).run(&format!("{COMPILE} --offload-arch=gfx906,gfx900")).quiet();
        assert_eq!(bench.targets_in("b.o"), built);
    }
}
