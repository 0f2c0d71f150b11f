//! `rocwrap cache`, and the launcher.

use crate::{
    need,
    project::Project,
    support::{self, Sandbox},
};

#[test]
fn without_a_directory_it_says_how_to_set_one() {
    Sandbox::new().run("rocwrap cache stats").code(2).fails_with(&["the cache is off", "ROCWRAP_CACHE_DIR"]);
}

#[test]
fn a_cache_that_was_never_used_is_empty_and_is_not_created() {
    let mut sandbox = Sandbox::new();
    sandbox.set("ROCWRAP_CACHE_DIR", sandbox.path("cache"));
    assert!(sandbox.ok("rocwrap cache stats").contains("0 B of 10.0 GiB in 0 entries"));
    assert!(sandbox.ok("rocwrap cache clear").starts_with("removed 0 entries"));
    assert!(!sandbox.path("cache").exists());
}

#[test]
fn trim_and_clear_remove_only_entries() {
    let project = need!(Project::on_one_system());
    project.write("cache/notes.txt", "mine");
    project.ok(&project.line(""));
    project.ok(&project.line("-fsyntax-only"));
    let report = project.ok("rocwrap cache stats");
    assert!(report.contains("1  miss") && report.contains("1  not-a-compile"), "{report}");
    let bytes = || {
        project.files_under("cache/entries").iter().map(|file| file.metadata().unwrap().len()).sum::<u64>()
    };
    let half = bytes() / 2;
    project.ok(&format!("rocwrap cache trim --to {half}"));
    assert!((1..=half).contains(&bytes()));
    project.ok("rocwrap cache clear");
    project.counts().are("command.miss=0");
    assert_eq!((bytes(), project.text("cache/notes.txt").as_str()), (0, "mine"));
}

#[test]
fn plain_sources_go_through_the_launcher_and_hip_does_not() {
    let mut project = need!(Project::on_one_system());
    need!(support::tool("ccache"));
    project.set("ROCWRAP_CACHE_LAUNCHER", "ccache");
    project.write("plain.cpp", "int plain() { return 1; }\n");
    project.ok("rocwrap -c plain.cpp");
    project.ok("rocwrap -c plain.cpp");
    project.check("").are("bypass.launcher=2 command.miss");
    let theirs = project.ok("ccache --print-stats");
    assert!(theirs.lines().any(|line| line == "cache_miss\t1"), "{theirs}");
    assert!(theirs.lines().any(|line| line.ends_with("_cache_hit\t1")), "{theirs}");
}
