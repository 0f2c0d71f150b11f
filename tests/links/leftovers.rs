//! Objects from before a change of targets.

use std::{
    fs::File,
    time::{Duration, SystemTime},
};

use crate::{
    bench::{Bench, bench},
    need, write_sources,
};

const COMPILE: &str = "hipcc -nogpuinc -fPIC -c";
const LINK: &str = "hipcc main.o a.o b.o -o app";

/// `b.o` is from the first config, and `a.o` from the second, which is in force.
fn half_rebuilt(before: &str, after: &str, flags: &str) -> Option<Bench> {
    let mut bench = bench()?;
    bench.unset("ROCWRAP_TARGETS").config(before);
    write_sources(&bench, &["a", "b"]);
    bench.ok(&format!("{COMPILE} {flags} b.hip"));
    date_back(&bench, "b.o", 20);
    date_back(&bench, bench.config(after).to_str()?, 10);
    bench.ok(&format!("{COMPILE} {flags} a.hip"));
    Some(bench)
}

fn date_back(bench: &Bench, file: &str, seconds: u64) {
    File::open(bench.path(file))
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(seconds))
        .unwrap();
}

#[test]
fn every_kind_of_change_is_noticed_until_the_object_is_compiled_again() {
    for (before, after, flags) in [
        ("targets = 'gfx1030'", "targets = 'gfx1010'", ""),
        ("targets = 'gfx1030'", "targets = 'gfx1030 gfx1010'", ""),
        ("targets = 'gfx1030'", "targets = 'gfx1030 gfx1010'", "-fgpu-rdc"),
        ("targets = 'gfx1030 gfx1010'", "targets = 'gfx1030'", ""),
        ("targets = 'gfx90a:xnack-'", "targets = 'gfx90a:xnack+'", ""),
        ("targets = 'gfx000'", "targets = 'gfx1030'", ""),
        ("targets = 'gfx1030'", "targets = 'gfx1030 gfx1010'\nmode = 'replace'", ""),
        ("targets = 'gfx1030'", "targets = 'gfx1010'\nmode = 'fill'", ""),
    ] {
        let bench = need!(half_rebuilt(before, after, flags));
        bench.run(LINK).code(2).fails_with(&["b.o was compiled for", "config.toml:1", "compile it again"]);
        assert!(!bench.path("app").exists());
        bench.ok(&format!("{COMPILE} {flags} b.hip"));
        bench.run(LINK).quiet();
        bench.ok("rocwrap inspect app --expect");
    }
}

#[test]
fn a_leftover_is_seen_in_an_archive_a_partial_link_and_a_compressed_bundle() {
    let compresses = need!(crate::support::rocm()).llvm_major >= 20;
    let flags = if compresses { "--offload-compress" } else { "" };
    let bench = need!(half_rebuilt("targets = 'gfx1030'", "targets = 'gfx1010'", flags));
    bench.ok("ar rcs libab.a a.o b.o");
    bench.run("hipcc main.o -L. -lab").code(2).fails_with(&["libab.a(b.o) was compiled for gfx1030"]);
    bench.ok("ld -r a.o b.o -o both.o");
    bench.run("clang++ main.o both.o").code(2).fails_with(&["both.o was compiled for gfx1030"]);
    bench.run(&format!("env ROCWRAP_MODE=fill {LINK} --offload-arch=gfx1030")).quiet();
}

#[test]
fn a_member_with_fewer_targets_in_a_new_archive_is_reported() {
    let bench = need!(half_rebuilt("targets = 'gfx1030'", "targets = 'gfx1030 gfx1010'", ""));
    bench.ok("rocwrap env");
    bench.ok("ar rcs libab.a a.o b.o");
    let said = bench.run("rocwrap run -- hipcc main.o libab.a").ok().stderr;
    assert!(said.lines().count() == 1 && said.contains("libab.a(b.o) was compiled for gfx1030,"), "{said}");
    bench.write("CMakeFiles/app.dir/main.o", bench.read("main.o"));
    bench.run("rocwrap run -- hipcc CMakeFiles/app.dir/main.o libab.a").quiet();
}

#[test]
fn a_file_that_the_project_restricts_is_no_leftover() {
    for flags in ["", "-fgpu-rdc"] {
        let bench = need!(half_rebuilt("targets = 'gfx1030'", "targets = 'gfx1030 gfx1010'", flags));
        bench.run(&format!("rocwrap run -- {COMPILE} {flags} --offload-arch=gfx1010 b.hip")).quiet();
        bench.run(&format!("rocwrap run -- {LINK}")).quiet();
        assert_eq!(["gfx1010", "gfx1030"].map(|target| bench.kernels_in("app", target)), [2, 1], "{flags}");
    }
}

#[test]
fn a_ready_made_library_may_have_other_targets_too() {
    let bench = need!(half_rebuilt("targets = 'gfx1030 gfx1010'", "targets = 'gfx1030'", ""));
    write_sources(&bench, &["c"]);
    bench.ok(&format!("env ROCWRAP_TARGETS=gfx906 {COMPILE} c.hip"));
    bench.ok("ar rcs libready.a b.o c.o");
    date_back(&bench, "libready.a", 20);
    bench.run("hipcc main.o a.o libready.a").quiet();
}

#[test]
fn after_a_variable_has_changed_other_targets_are_refused_and_fewer_are_reported() {
    let mut bench = need!(bench());
    write_sources(&bench, &["a", "b"]);
    bench.ok(&format!("{COMPILE} b.hip"));
    bench.set("ROCWRAP_TARGETS", "gfx1010").ok(&format!("{COMPILE} a.hip"));
    bench.run(LINK).code(2).fails_with(&["b.o was compiled for gfx1030, and ROCWRAP_TARGETS sets gfx1010"]);

    bench.set("ROCWRAP_TARGETS", "gfx1010 gfx1030").ok(&format!("{COMPILE} a.hip"));
    let said = bench.run(LINK).ok().stderr;
    assert!(said.lines().count() == 1 && said.contains("b.o was compiled for gfx1030"), "{said}");
    // The root that `run` makes records when its list came into force.
    bench.ok(&format!("rocwrap run -- {COMPILE} a.hip"));
    bench.run(&format!("rocwrap run -- {LINK}")).code(2).fails_with(&["b.o was compiled for gfx1030"]);
}

#[test]
fn an_object_from_a_passing_override_is_reported_though_it_is_newer_than_the_config() {
    let config = "targets = 'gfx1030 gfx1010'\n[profile.quick]\ntargets = 'gfx1030'";
    for (compile_with, link_with) in [
        ("ROCWRAP_TARGETS=gfx1030", ""),
        ("ROCWRAP_PROFILE=quick", ""),
        ("ROCWRAP_TARGETS=gfx1030 rocwrap run --", "rocwrap run --"),
        ("ROCWRAP_TARGETS=gfx1030", "ROCWRAP_TARGETS=gfx1030,gfx1010 AMDGPU_TARGETS=gfx1030,gfx1010"),
    ] {
        let bench = need!(half_rebuilt(config, config, ""));
        bench.run(&format!("env {link_with} {LINK}")).quiet();
        bench.ok(&format!("env {compile_with} {COMPILE} b.hip"));
        let said = bench.run(&format!("env {link_with} {LINK}")).ok().stderr;
        assert!(
            said.lines().count() == 1 && said.contains("b.o was compiled for gfx1030,"),
            "{compile_with}: {said}"
        );
    }
}
